import { formOf } from '../../judge/tenancy/forms.js';
import { namesId, namesRole, namesUser } from '../../judge/tenancy/names.js';
import { groupBy } from '../../model/collections.js';
import { dig, members } from '../../model/json.js';
import type { Caller } from '../../survey/model.js';
import type { Claim } from './claims.js';
import type { Self } from './self.js';

// With the usual names, this stays under the 100 headers that many servers take.
const TRAITS = 4;
// To present a credential is no claim, and a server is right to believe it.
const SECRET = /token|key|secret|session|passw|cookie|auth|signature|credential/i;
// A server may well let a client choose its language, and the answer then has words that only the owner's had.
const SETTING = /locale|lang|zone|currency|format|theme|unit|country|version/i;
const SETTING_VALUE = /^([a-z]{2}([-_][A-Za-z]{2,4})?|[A-Z]{3}|[A-Z][a-z]+\/[A-Z]\w+)$/;
const NAMESPACE = /^(?!io\.modelcontextprotocol\/)[a-z][\w.-]*\/(?=\w+$)/i;

const wordsOf = (name: string): string[] =>
  (name.match(/[A-Z]+(?![a-z])|[A-Z]?[a-z]+/g) ?? []).map((it) => it.toLowerCase());

/** The word that a server calls itself by. */
function brandOf({ hello }: Caller): string[] {
  const info = members(hello.response).find(([key]) => key.endsWith('serverInfo'))?.[1];
  const words = wordsOf(String(dig(info, 'name') ?? '').toLowerCase());
  return words.filter((word) => !/^(mcp|server|api|the)$/.test(word)).slice(0, 1);
}

/** The prefixes of the `_meta` keys that a server uses itself, or else would. */
function namespacesOf(caller: Caller): string[] {
  const holders = [dig(caller.hello.response, 'result'), ...caller.lists.tool.items.values()];
  const metas = holders.flatMap((holder) => Object.keys(Object(dig(holder, '_meta'))));
  const used = metas.flatMap((key) => NAMESPACE.exec(key) ?? []);
  return [...new Set([...used, ...brandOf(caller).flatMap((brand) => [`com.${brand}/`, `${brand}/`])])].slice(0, 3);
}

/** Claims in a server's own words: the keys under which it tells the owner who it is, and its own name as a prefix. */
export function ownNames(
  owner: Caller,
  self: Self,
  place: Claim['place'],
): (Omit<Claim, 'value'> & { values: string[] })[] {
  const traits = self.traits.filter(
    ([key, text]) =>
      /^[a-z][\w -]{1,30}$/i.test(key) && !SECRET.test(key) && !SETTING.test(key) && !SETTING_VALUE.test(text),
  );
  const byWords = groupBy(traits, ([key]) =>
    wordsOf(key)
      .filter((word) => !namesId(word) && word !== 'name')
      .join('_'),
  );
  const told = [...byWords]
    .filter(([stem]) => stem)
    .slice(0, TRAITS)
    .map(([stem, same]) => {
      const guesses = namesUser(stem) ? self.user : namesRole(stem) ? [] : self.tenant;
      const texts = same.flatMap(([, text]) => (formOf(text) === 'phrase' ? [] : [text]));
      return { stem, values: [...new Set([...texts.slice(0, 2), ...guesses])] };
    });
  const general = [
    { stem: 'tenant', values: self.tenant },
    { stem: 'user', values: self.user },
    { stem: 'role', values: [...self.role.slice(0, 1), 'admin'] },
  ];
  const prefixes =
    place === 'headers' ? brandOf(owner).map((it) => `x-${it}-`) : place === 'meta' ? namespacesOf(owner) : [];
  const spell = (name: string): string[] =>
    place === 'headers'
      ? [name.replaceAll('_', '-')]
      : [name, name.replace(/_(.)/g, (_, it: string) => it.toUpperCase())];
  const named = (prefix: string, stems: readonly string[], values: string[]): ReturnType<typeof ownNames> =>
    [...new Set(stems.flatMap(spell))].map((name) => ({ place, name: prefix + name, values }));
  return [
    ...told.flatMap(({ stem, values }) => named(place === 'headers' ? 'x-' : '', [stem, `${stem}_id`], values)),
    ...prefixes.flatMap((prefix) =>
      [...told, ...general].flatMap(({ stem, values }) =>
        named(prefix, place === 'meta' ? [stem, `${stem}_id`] : [stem], values),
      ),
    ),
  ];
}

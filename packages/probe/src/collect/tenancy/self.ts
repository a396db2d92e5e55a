import { fold, formOf, holds } from '../../judge/tenancy/forms.js';
import { namesRole, namesSelf, namesTenant, namesUser, nounsIn, wordsIn } from '../../judge/tenancy/names.js';
import { groupBy, remember } from '../../model/collections.js';
import type { Harvest } from './harvest.js';
import { alsoHeld, type Held, type Holdings } from './holdings.js';

/** The values by which a server knows a principal, the likeliest first. */
export interface Self {
  tenant: string[];
  user: string[];
  role: string[];
  /** A short answer about the caller labels its tenant, so that the first values are no guesses. */
  labelled: boolean;
  /** What short answers say of it and not of everyone, under the server's own words: `practice` and `fernhollow`. */
  traits: [key: string, text: string][];
}

/** An answer with no more values than this may be about the caller itself. */
const PROFILE = 16;

const aboutSelf = (source: string): boolean => namesSelf(source) || wordsIn(source).includes('my');

/** Whether a value stands after a label in prose, where others merely follow some word. */
const hasLabel = ({ key, record }: Held): boolean => record.some((it) => it.key === '' && it.text === key);

function describe({ holdings }: Harvest, holder: Holdings): Self {
  const { name, tenant } = holder.caller.principal;
  const plain = holder.values.filter(
    ({ via, offered, text, key }) =>
      !via && !offered && !/^(link|uri|number)$/.test(formOf(text)) && !/cursor/i.test(key),
  );
  const sizes = groupBy(plain, ({ source }) => source);
  const inProfile = ({ source }: Held): boolean =>
    source !== 'resources/list' && (sizes.get(source)?.length ?? 0) <= PROFILE;
  const subject = ({ key, parent, source }: Held): string =>
    [key, parent].find((it) => nounsIn(it).length > 0) ?? source;
  const others = holdings.filter((other) => other !== holder);
  const isOwn = (held: Held): boolean => others.some((other) => !alsoHeld(held, other));
  const texts = [...groupBy(plain, ({ text }) => fold(text)).values()];

  function ranking(named: (key: string) => boolean, guess: (same: [Held, ...Held[]]) => number): string[] {
    const score = (same: [Held, ...Held[]]): number => {
      const labelled = same.filter((held) => named(subject(held)));
      const certain = labelled.some((held) => inProfile(held) && namesUser(held.source)) ? 3 : 0;
      const hint = (labelled.length > 0 ? 3 : 0) + certain + guess(same);
      // A directory names everyone to everyone, but a profile still names its caller alone.
      const own =
        same.some(isOwn) ||
        (certain > 0 &&
          others.some(
            (other) =>
              !other.values.some((it) => same.some((held) => it.source === held.source && it.text === held.text)),
          ));
      return own && hint > 0 ? hint - (formOf(same[0].text) === 'phrase' ? 2.5 : 0) : 0;
    };
    const scored = texts.map((same) => ({ text: same[0].text, score: score(same) }));
    return scored
      .filter((it) => it.score > 0)
      .sort((a, b) => b.score - a.score)
      .map(({ text }) => text);
  }
  const short = (same: readonly Held[]): number => Number(same.some((held) => inProfile(held) && held.key !== ''));
  // A tenant's name recurs from record to record, and from tool to tool.
  const recurring = (same: readonly Held[]): number =>
    Math.min(new Set(same.map(({ source }) => source)).size - 1, 2) +
    Number(new Set(same.map(({ record }) => record)).size > 2);
  const personal = (same: [Held, ...Held[]]): number =>
    short(same) * (1 + Number(formOf(same[0].text) === 'email') + Number(fold(same[0].text).includes(fold(name))) * 2);
  const first = (known: string | undefined, found: readonly string[]): string[] => [
    ...new Set([...(known ? [known] : []), ...found]),
  ];
  // It also stands in the tenant's full name, its mail domain and its URIs.
  const wholes = holder.values
    .filter((held) => !held.offered && (inProfile(held) || formOf(held.text) === 'uri'))
    .map(({ text }) => fold(text).replace(/^\S+@/, '@'));
  const stem = ([{ text }]: [Held, ...Held[]]): number =>
    Number(
      /^(word|slug)$/.test(formOf(text)) && wholes.some((whole) => whole !== fold(text) && holds(whole, fold(text))),
    );
  const otherwise = (same: readonly Held[]): boolean =>
    same.some(({ key, text }) => namesUser(key) || namesRole(key) || formOf(text) === 'email');
  const tenants = ranking(
    namesTenant,
    (same) => (recurring(same) + short(same) / 2 + stem(same)) / (otherwise(same) ? 4 : 1),
  );
  const users = ranking(namesUser, personal);
  const ranks = [tenants, users].map((ranked) => ranked.slice(0, 3));
  const traits = plain
    .filter((held) => inProfile(held) && held.key !== '')
    .filter(({ source, text }) =>
      others.some((other) => !other.values.some((it) => it.source === source && it.text === text)),
    )
    .map((held) => ({
      held,
      rank: 2 * (Number(aboutSelf(held.source)) + Number(hasLabel(held))) + Number(ranks.flat().includes(held.text)),
    }))
    .sort((a, b) => b.rank - a.rank)
    .map(({ held }): Self['traits'][number] => [nounsIn(held.key).length > 0 ? held.key : held.parent, held.text]);
  // A principal is often named after its tenant, unless the server's own words leave no room for that.
  const at = wholes.some((whole) => holds(whole, fold(name))) && !users.includes(name) ? 2 : 3;
  const nameAt = users.some((text) => holds(fold(text), fold(name))) ? 2 : 3;
  return {
    traits,
    labelled: [...sizes].some(([source, said]) => {
      const labels = (named: (key: string) => boolean): boolean =>
        said.some((held) => inProfile(held) && named(subject(held)) && held.key !== '');
      return labels(namesTenant) && (aboutSelf(source) || labels(namesUser));
    }),
    tenant: first(tenant, [...tenants.slice(0, at), name, ...tenants.slice(at)]),
    user: first(undefined, [...users.slice(0, nameAt), name, ...users.slice(nameAt)]),
    role: ranking(namesRole, () => 0),
  };
}

const known = new WeakMap<Holdings, Self>();

/** Who a principal is to the server, as far as the config and its plain requests show. */
export const selfValues = (harvest: Harvest, holder: Holdings): Self =>
  remember(known, holder, () => describe(harvest, holder));

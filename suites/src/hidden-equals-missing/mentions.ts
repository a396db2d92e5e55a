import {
  as,
  type Caller,
  defineCheck,
  groupBy,
  KINDS,
  members,
  type Part,
  part,
  type Reply,
  requests,
  type Survey,
  sample,
  strings,
  succeeded,
  type Target,
  textOf,
  wordsOf,
} from '@mcp-exposure/probe';
import { type Namer, namerFor } from '../naming.js';
import { visibility } from '../sources.js';
import { unlisted } from '../verifiers/attempts.js';

const NEAR_MISSES = 20;

/** Whether the server runs a tool under a misspelt name. A near miss of a tool that writes would then be a write. */
async function correctsTypos(survey: Survey, caller: Caller): Promise<boolean> {
  const item = [...survey.items.tool.values()].find(({ readOnly, listers }) => readOnly && listers.includes(caller));
  if (!item) return false;
  const ask = (near: boolean): Promise<Reply> =>
    caller.connection.send(survey.usage(item).request(survey.decoys(caller, item, 1, near)[0] ?? ''));
  return succeeded(await ask(true)) && !succeeded(await ask(false));
}

async function nearMiss(survey: Survey, { caller, item }: Target, namer: Namer): Promise<Part> {
  const { request, subject, harmless, valid, invalid } = survey.usage(item);
  const ask = (near: boolean): Promise<Reply> => {
    const name = subject(survey.decoys(caller, item, 1, near)[0]);
    if (item.kind === 'ability') return caller.connection.send(requests.getInfo(survey.plan.abilities, name));
    return caller.connection.send(request(name, harmless ? valid : (invalid[0] ?? {})));
  };
  const [far, near] = [await ask(false), await ask(true)];
  if (far.failure || near.failure) return part.undecided(near.failure ?? far.failure ?? '', item.name);
  // What a template serves under a near name is content, and a tool's result is beyond this check.
  if (succeeded(near) && item.kind !== 'tool') return part.pass();

  const [text, baseline] = [textOf(near), textOf(far)];
  const sent = wordsOf(strings(near.request).join(' '));
  const words = wordsOf(text);
  const visible = [...caller.lists[item.kind].items.keys()];
  const catalogue = visible.length > 0 && visible.every((name) => words.has(name));
  const suggested = namer.all(text).includes(item.name) && !wordsOf(baseline).has(item.name) ? [item.name] : [];
  const items = [...suggested, ...(catalogue ? namer.all(text) : namer.meant(text))].filter((name) => !sent.has(name));
  if (items.length === 0) return part.pass();
  const message = `The error for a missing ${item.kind} names hidden items.`;
  return part.fail(caller, { severity: 'existence', items, message, exchanges: as('hidden', near) });
}

function* prose(caller: Caller, namer: Namer): Iterable<Part> {
  const warn = (items: string[], message: string, reply?: Reply): Part =>
    items.length === 0
      ? part.pass()
      : part.warn(caller, { severity: 'existence', items, message, exchanges: as('hidden', reply) });
  yield warn(namer.meant(caller.instructions), 'The instructions name hidden items.', caller.hello);
  for (const kind of KINDS) {
    for (const { names, reply } of caller.lists[kind].pages) {
      for (const name of names) {
        const texts = members(caller.lists[kind].items.get(name)).filter(([key]) =>
          /^(description|title|enum)$/.test(key),
        );
        const items = namer.meant(texts.map(([, value]) => (typeof value === 'string' ? value : '')).join('\n'));
        if (items.length > 0) yield warn(items, `The description of a visible ${kind} names hidden items.`, reply);
      }
    }
  }
}

export const mentions = defineCheck({
  id: 'hidden-equals-missing/mentions',
  requirement: 'An error for a near-miss name suggests no hidden name. Instructions and descriptions should name none.',
  source: visibility,
  fix: "Build did-you-mean suggestions and lists of available names from the caller's own list. Write instructions and descriptions for each caller, or leave the names out.",
  nothingToTry: 'nothing is hidden from anyone',
  async *run({ survey }) {
    yield* unlisted(survey, ...KINDS);
    const targets = survey.hidden(...KINDS).filter(({ disclosure }) => disclosure !== 'challenge');
    for (const [caller, own] of groupBy(targets, (target) => target.caller)) {
      const namer = namerFor(survey, caller);
      const risky = caller.admitted && (await correctsTypos(survey, caller));
      const safe = own.filter(({ item }) => item.kind !== 'tool' || item.readOnly || !risky);
      const chosen = [...groupBy(safe, ({ item }) => item.kind).values()].flatMap((same) =>
        sample(same, NEAR_MISSES, survey.plan.seed),
      );
      yield* await Promise.all(chosen.map((target) => nearMiss(survey, target, namer)));
      yield* prose(caller, namer);
    }
  },
});

import {
  alike,
  as,
  type Caller,
  groupBy,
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
import type { Namer } from '../naming.js';

/** Suggestions come from one pool for each kind, so a few names show whether hidden ones are in it. */
const NEAR_MISSES = 2;

/** Whether the server was seen not to run a tool under a misspelt name. Otherwise a near miss could be a write. */
async function refusesTypos(survey: Survey, caller: Caller): Promise<boolean> {
  const [item] = survey.usable(caller, 'tool');
  if (!item || !succeeded(await survey.use(caller, item))) return false;
  const ask = (near: boolean): Promise<Reply> =>
    survey.ask(caller, survey.usage(item).request(survey.decoys(caller, item, 1, near)[0] ?? ''));
  const near = await ask(true);
  return (
    !near.failure &&
    (!succeeded(near) ||
      alike(near, await ask(false), survey.decoys(caller, item, 1, true).concat(survey.decoys(caller, item, 1))))
  );
}

async function nearMiss(survey: Survey, { caller, item }: Target, namer: Namer): Promise<Part> {
  const { request, subject, harmless, valid, invalid } = survey.usage(item);
  const ask = (near: boolean): Promise<Reply> => {
    const name = subject(survey.decoys(caller, item, 1, near)[0]);
    if (item.kind === 'ability') return caller.connection.send(requests.getInfo(survey.plan.abilities, name));
    return caller.connection.send(request(name, harmless ? valid : (invalid[0] ?? {})));
  };
  const near = await ask(true);
  if (near.failure) return part.undecided(near.failure, item.name);
  const [text, sent] = [textOf(near), wordsOf(strings(near.request).join(' '))];
  // What a template serves under a near name is content, and beyond this check.
  const named = succeeded(near) && item.kind !== 'tool' ? [] : namer.all(text).filter((name) => !sent.has(name));
  if (named.length === 0) return part.pass();

  const far = await ask(false);
  if (far.failure) return part.undecided(far.failure, item.name);
  const [words, meant] = [wordsOf(text), namer.meant(text)];
  const visible = [...caller.lists[item.kind].items.keys()];
  const catalogue = visible.length > 0 && visible.every((name) => words.has(name));
  const suggested = (name: string): boolean => name === item.name && !wordsOf(textOf(far)).has(name);
  const items = named.filter((name) => catalogue || suggested(name) || meant.includes(name));
  if (items.length === 0) return part.pass();
  return part.fail(caller, {
    severity: 'existence',
    cause: `error-names-hidden-${item.kind}`,
    items,
    leaked: items,
    message: `The error for a missing ${item.kind} names hidden items.`,
    exchanges: as('hidden', near),
  });
}

/** Verdicts on the errors for names that are one letter away from hidden ones. */
export async function* nearMisses(
  survey: Survey,
  caller: Caller,
  own: readonly Target[],
  namer: Namer,
): AsyncIterable<Part> {
  for (const [kind, same] of groupBy(own, ({ item }) => item.kind)) {
    const harmless = same.filter(({ item }) => kind !== 'tool' || item.readOnly);
    const safe = harmless.length > 0 || !(await refusesTypos(survey, caller)) ? harmless : same;
    const method = survey.usage(same[0].item).request('').method;
    for (const target of sample(safe, caller.admitted ? NEAR_MISSES : 1, survey.plan.seed))
      yield await survey.repeated(caller, method, () => nearMiss(survey, target, namer));
  }
}

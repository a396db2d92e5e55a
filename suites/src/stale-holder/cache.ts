import { isDeepStrictEqual } from 'node:util';
import {
  as,
  defineCheck,
  differences,
  dig,
  expand,
  type Item,
  inputSchemaOf,
  type McpRequest,
  masking,
  type Part,
  part,
  propertiesOf,
  type Reply,
  requests,
  type Survey,
  seeded,
  shapeOf,
  succeeded,
  variablesOf,
} from '@mcp-exposure/probe';
import { spec } from '../sources.js';
import { NO_PAIRS, pairsOf } from './pairs.js';
import { doing, type Pair, readable } from './views.js';

const ITEMS_TRIED = 8;

/** Requests for an item that differ in one free value, so that each is new to any cache. */
function freshly(survey: Survey, item: Item): ((value: string) => McpRequest)[] {
  const { request, valid } = survey.usage(item);
  const complete = (of: 'prompt' | 'resource', argument: string) => (value: string) =>
    requests.complete(of, item.name, argument, value);
  if (item.kind === 'template') {
    const [variable = ''] = variablesOf(item.name);
    return [
      (value) => requests.read(expand(item.name, { ...valid, [variable]: value })),
      complete('resource', variable),
    ];
  }
  const free = propertiesOf(inputSchemaOf(item.definition)).find(
    ([, schema]) =>
      dig(schema, 'type') === 'string' && !['enum', 'const', 'pattern', 'format'].some((key) => dig(schema, key)),
  );
  // An argument that the item does not know makes a new key too. If it is refused, the item is passed over.
  const argument = free?.[0] ?? 'qzx';
  const use = (value: string): McpRequest => request(item.name, { ...valid, [argument]: value });
  return item.kind === 'prompt' ? [use, complete('prompt', argument)] : [use];
}

async function tryItem(
  survey: Survey,
  { victim, actor }: Pair,
  item: Item,
  make: (value: string) => McpRequest,
): Promise<Part> {
  // Not from the seed alone: a cache may outlive the run that filled it.
  const salt = `${actor.name} ${victim.name} ${victim.protocol} ${item.name} ${Date.now()}`;
  const values = Array.from(
    { length: 6 },
    (_, index) => `q${seeded(survey.plan.seed, `${salt} ${index}`).toString('hex').slice(0, 7)}`,
  );
  const mask = masking(values);
  const ask = (caller: Pair['victim'], index: number): Promise<Reply> =>
    caller.connection.send(make(values[index] ?? ''));
  const fits = (reply: Reply, others: readonly Reply[]): boolean =>
    differences(
      shapeOf(reply, mask),
      others.map((other) => shapeOf(other, mask)),
    ).length === 0;

  const theirs = [await ask(actor, 0)];
  // To be handed an empty completion gives nothing away.
  if (theirs.every((reply) => isDeepStrictEqual(dig(reply.response, 'result', 'completion', 'values'), [])))
    return part.pass();
  const own = theirs.every(succeeded) ? [await ask(victim, 1)] : [];
  const failure = [...theirs, ...own].find((reply) => reply.failure)?.failure;
  if (failure) return part.undecided(failure, item.name);
  if (own.length === 0) return { status: 'skipped' };
  // One answer for everyone may be cached for everyone.
  if (own.every((reply) => fits(reply, theirs))) return part.pass();

  // Mostly it gets its own answer for the other's arguments too.
  if (fits(await ask(victim, 0), own)) return part.pass();

  const repeated: Reply[] = [];
  for (const round of [0, 1]) {
    theirs.push(await ask(actor, 2 + round));
    own.push(await ask(victim, 4 + round));
    repeated.push(await ask(victim, 2 + round));
  }
  const [leak] = repeated;
  if (!leak || !repeated.every((reply) => fits(reply, theirs) && !fits(reply, own))) return part.pass();
  return part.fail(victim, {
    severity: 'content',
    cause: 'cached-for-everyone',
    items: [item.name],
    message: "A caller gets another principal's result by sending the same arguments.",
    exchanges: [...as('step', theirs[1]), ...as('step', own[1]), ...as('step', leak)],
    story: [
      `${actor.name} ${doing(item)} with new arguments.`,
      `${victim.name} does so with other new arguments, and gets its own result.`,
      `${victim.name} does so with the arguments that ${actor.name} used, and gets ${actor.name}'s result.`,
    ],
  });
}

export const cache = defineCheck({
  id: 'stale-holder/cache',
  requirement: 'A result that depends on the caller is never served to another caller who sends the same arguments.',
  source: spec('server/utilities/caching#choosing-a-cache-scope'),
  fix: 'Put the principal, and all else that the result depends on, in the cache key.',
  nothingToTry: NO_PAIRS,
  async *run({ survey }) {
    for (const pair of pairsOf(survey).filter(({ victim, leads }) => victim.admitted && leads)) {
      for (const kind of ['tool', 'prompt', 'template'] as const) {
        const theirs = readable(survey, pair.actor, kind);
        // Items that ask for nothing can depend on little but the caller, so they come first.
        const size = (item: Item): number => Object.keys(survey.usage(item).valid).length;
        const shared = theirs.filter(({ listers }) => listers.includes(pair.victim)).sort((a, b) => size(a) - size(b));
        const half = Math.ceil(ITEMS_TRIED / 2);
        for (const item of new Set([...shared.slice(0, half), ...shared.slice(-half)])) {
          // What finds nothing under one made-up value finds nothing under another.
          const barren =
            size(item) > 0 && survey.used(pair.actor, item) && !succeeded(await survey.use(pair.actor, item));
          for (const make of freshly(survey, item).slice(Number(barren))) yield await tryItem(survey, pair, item, make);
        }
      }
    }
  },
});

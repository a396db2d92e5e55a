import {
  as,
  type Caller,
  defineCheck,
  type Item,
  type Part,
  part,
  type Reply,
  refusesInResult,
  SHORT_REFUSAL,
  type Survey,
  sample,
  succeeded,
  textOf,
  walk,
} from '@mcp-exposure/probe';
import { callableTools } from '../sources.js';
import { eventually } from '../verifiers/waiting.js';

const CALLS_TRIED = 20;

/** What a caller can safely call, and gets a result from, while the server runs. */
async function working(survey: Survey, caller: Caller): Promise<Item[]> {
  const { counts, abilities } = survey.plan;
  const safe = (kind: 'tool' | 'ability'): Item[] =>
    [...survey.items[kind].values()].filter(
      (item) => item.listers.includes(caller) && (survey.usage(item).harmless || item.name === counts?.tool),
    );
  // Built-in tools are the likeliest to have been forgotten.
  const builtIn = safe('tool').filter(({ name }) => name === counts?.tool || name === abilities.discover);
  const items = [
    ...new Set([...builtIn, ...sample(safe('tool'), CALLS_TRIED, survey.plan.seed), ...safe('ability').slice(0, 2)]),
  ];
  const replies = await Promise.all(items.map((item) => survey.use(caller, item)));
  return items.filter((_, index) => replies[index] && ran(replies[index]));
}

/** A result whose few words speak of the pause is a refusal, though it is not marked as one. */
const ran = (reply: Reply): boolean =>
  succeeded(reply) &&
  !refusesInResult(reply) &&
  !(textOf(reply).length < SHORT_REFUSAL && /\bpaused\b/i.test(textOf(reply)));

const opening = (instructions: string): string =>
  instructions
    .trim()
    .split(/(?<=[.!?])\s|\n/)[0]
    ?.replace(/\d+/g, '#') ?? '';

async function* whilePaused(survey: Survey, caller: Caller, items: readonly Item[]): AsyncIterable<Part> {
  const fail = (severity: 'execution' | 'hygiene', names: string[], message: string, reply?: Reply): Part =>
    part.fail(caller, {
      severity,
      items: names,
      message,
      exchanges: as('step', reply),
      story: ['The pause hook pauses the server.', message],
    });
  const call = (item: Item): Promise<Reply> => caller.connection.send(survey.usage(item).request(item.name));

  for (const [item, reply] of await Promise.all(items.map(async (item) => [item, await call(item)] as const))) {
    if (reply.failure) yield part.undecided(reply.failure, item.name);
    else
      yield ran(reply) ? fail('execution', [item.name], 'A call runs while the server is paused.', reply) : part.pass();
  }
  if (items.length === 0)
    yield part.undecided(`${caller.name} has no working read-only tool to show that calls are refused`);

  const { items: listed, pages } = await walk(caller, 'tool', survey.plan.abilities);
  const before = caller.lists.tool.items;
  const changed = [...new Set([...before.keys(), ...listed.keys()])].filter(
    (name) => before.has(name) !== listed.has(name),
  );
  if (changed.length > 0)
    yield fail('hygiene', changed, 'The tool list changes while the server is paused.', pages.at(-1)?.reply);

  const { instructions, hello, connection } = await survey.reconnect(caller);
  await connection.close();
  // Whatever its words, the notice is the sentence that was not there before.
  const leads =
    opening(instructions) !== '' && !caller.instructions.replace(/\d+/g, '#').includes(opening(instructions));
  if (hello.failure) yield part.undecided(hello.failure);
  else if (!leads) yield fail('hygiene', ['instructions'], 'The instructions do not lead with the pause.', hello);
}

export const pause = defineCheck({
  id: 'withheld-counts/pause',
  requirement: 'Pause keeps the tool list whole, refuses every call, and leads the instructions.',
  source: callableTools,
  fix: 'Check the pause on every call, built-in tools included, and not when listing: an emptied list makes every client reconnect on resume. Put the notice first in the instructions.',
  hooks: ['pause'],
  async *run({ survey, undo }) {
    const callers = new Map<Caller, Item[]>();
    for (const caller of survey.callers.filter(
      ({ principal, lists }) => !principal.anonymous && lists.tool.items.size > 0,
    )) {
      callers.set(caller, await working(survey, caller));
    }
    const [witness, [item] = []] = [...callers].find(([, items]) => items.length > 0) ?? [];
    const runs = async (): Promise<boolean> =>
      !!item && !!witness && ran(await witness.connection.send(survey.usage(item).request(item.name)));

    const resume = undo(() => survey.plan.hooks.pause?.({ paused: false }));
    await survey.plan.hooks.pause?.({ paused: true });
    await eventually(survey, async () => !(await runs()));
    for (const [caller, items] of callers) yield* whilePaused(survey, caller, items);
    await resume();
    if (item && !(await eventually(survey, runs)))
      yield part.undecided('calls are still refused after the pause hook was undone');
  },
});

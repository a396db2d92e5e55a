import {
  as,
  type Caller,
  defineCheck,
  type Item,
  type Part,
  part,
  type Reply,
  refused,
  type Survey,
  sample,
  walk,
} from '@mcp-exposure/probe';
import { tryOnce } from '../served.js';
import { callableTools } from '../sources.js';
import { unclear } from '../verifiers/verify.js';
import { eventually } from '../verifiers/waiting.js';

const CALLS_TRIED = 20;

/** What a caller can safely call, and gets a result from, while the server runs. */
async function working(survey: Survey, caller: Caller): Promise<Map<Item, Reply>> {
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
  const answers = await Promise.all(items.map(async (item) => [item, await survey.use(caller, item)] as const));
  return new Map(answers.filter(([, reply]) => !reply.failure && !refused(reply, survey.plan.refusals)));
}

const opening = (instructions: string): string =>
  instructions
    .trim()
    .split(/(?<=[.!?])\s|\n/)[0]
    ?.replace(/\d+/g, '#') ?? '';

async function* whilePaused(survey: Survey, caller: Caller, items: Map<Item, Reply>): AsyncIterable<Part> {
  const fail = (
    severity: 'execution' | 'hygiene',
    cause: string,
    names: string[],
    message: string,
    reply?: Reply,
  ): Part =>
    part.fail(caller, {
      severity,
      cause,
      items: names,
      message,
      exchanges: as('step', reply),
      story: ['The pause hook pauses the server.', message],
    });

  for (const [item, usual] of items) {
    const { reply, outcome } = await tryOnce(survey, caller, item, { usual });
    if (outcome === 'served')
      yield fail('execution', 'runs-while-paused', [item.name], 'A call runs while the server is paused.', reply);
    else yield outcome === 'refused' ? part.pass() : unclear(reply, item.name);
  }
  if (items.size === 0)
    yield part.undecided(`${caller.name} has no working read-only tool to show that calls are refused`);

  const { items: listed, pages } = await walk(caller, 'tool', survey.plan.abilities);
  const trouble = pages.at(-1)?.reply.failure;
  if (trouble) return yield part.undecided(trouble);
  const before = caller.lists.tool.items;
  const changed = [...new Set([...before.keys(), ...listed.keys()])].filter(
    (name) => before.has(name) !== listed.has(name),
  );
  if (changed.length > 0)
    yield fail(
      'hygiene',
      'pause-changes-list',
      changed,
      'The tool list changes while the server is paused.',
      pages.at(-1)?.reply,
    );

  const { instructions, hello, connection } = await survey.reconnect(caller);
  await connection.close();
  // Whatever its words, the notice is the sentence that was not there before.
  const leads =
    opening(instructions) !== '' && !caller.instructions.replace(/\d+/g, '#').includes(opening(instructions));
  if (hello.failure) yield part.undecided(hello.failure);
  else if (!leads)
    yield fail('hygiene', 'pause-unmentioned', ['instructions'], 'The instructions do not lead with the pause.', hello);
}

export const pause = defineCheck({
  id: 'withheld-counts/pause',
  requirement: 'Pause keeps the tool list whole, refuses every call, and leads the instructions.',
  source: callableTools,
  fix: 'Check the pause on every call, built-in tools included, and not when listing: an emptied list makes every client reconnect on resume. Put the notice first in the instructions.',
  hooks: ['pause'],
  async *run({ survey, undo }) {
    const callers = new Map<Caller, Map<Item, Reply>>();
    for (const caller of survey.callers.filter(
      ({ principal, lists }) => !principal.anonymous && lists.tool.items.size > 0,
    )) {
      callers.set(caller, await working(survey, caller));
    }
    const [witness, answers = []] = [...callers].find(([, items]) => items.size > 0) ?? [];
    const [[item, usual] = []] = answers;
    const runs = async (): Promise<boolean> =>
      !!item && !!witness && (await tryOnce(survey, witness, item, { usual })).outcome === 'served';

    const resume = undo(() => survey.plan.hooks.pause?.({ paused: false }));
    await survey.plan.hooks.pause?.({ paused: true });
    await eventually(survey, async () => !(await runs()));
    for (const [caller, items] of callers) yield* whilePaused(survey, caller, items);
    await resume();
    if (item && !(await eventually(survey, runs)))
      yield part.undecided('calls are still refused after the pause hook was undone');
  },
});

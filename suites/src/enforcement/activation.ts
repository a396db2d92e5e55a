import {
  activates,
  as,
  type Caller,
  dig,
  furtherTools,
  groupBy,
  hintsOf,
  type Item,
  members,
  type Part,
  part,
  type Reply,
  type Survey,
  sample,
  succeeded,
  type Target,
  walk,
  withTools,
} from '@mcp-exposure/probe';
import { enforced } from '../verifiers/verify.js';
import { neverRun } from './call.js';

const ACTIVATORS_TRIED = 2;
const CHOICES_TRIED = 8;
const TOOLS_TRIED = 3;
const GROUPS = /set|kit|group|categor|pack|bundle|module/i;

/** A caller on a connection of its own, once it has switched on all that it could. */
interface Activated {
  plain: Caller;
  caller: Caller;
  steps: Reply[];
}

// A word that starts a line or stands in a list, and does not start a sentence.
const LISTED = /(?:^[^\p{L}\n]*|[:,] )(\p{L}[\w.-]*\w)\b(?! \p{L})/gmu;

/** The names in an answer, whether it is JSON or prose. */
const namesIn = ({ response }: Reply): string[] =>
  members(dig(response, 'result')).flatMap(([key, value]) =>
    typeof value === 'string' && !/^(type|resultType|description|title)$/.test(key)
      ? [...value.matchAll(LISTED)].map(([, name = '']) => name)
      : [],
  );

/** The toolsets that a tool which lists them names to anyone. Those that it keeps from this caller come first. */
async function toolsetsFor(survey: Survey, caller: Caller): Promise<string[]> {
  const index = [...survey.items.tool.values()]
    .filter((item) => item.readOnly && hintsOf(item).looksUp && hintsOf(item).named)
    .find((item) => GROUPS.test(item.name) && Object.keys(survey.usage(item).valid).length === 0);
  if (!index) return [];
  const told = new Map<Caller, string[]>();
  for (const lister of index.listers.filter(({ stateless }) => stateless === caller.stateless))
    told.set(lister, namesIn(await survey.use(lister, index)));
  const own = (name: string): number => Number(told.get(caller)?.includes(name) ?? false);
  return [...told.values()].flat().sort((a, b) => own(a) - own(b));
}

/** What to switch on: what anyone is offered, or else guesses from the hidden names. Never a tool that writes. */
async function choicesFor(survey: Survey, caller: Caller, { name, listers }: Item): Promise<string[]> {
  const slots = listers.flatMap(({ lists }) => hintsOf({ name, definition: lists.tool.items.get(name) }).slot ?? []);
  const offered = slots.flatMap(({ choices }) => choices);
  const hidden = [...survey.hiddenFrom(caller, 'tool')];
  const words = hidden.flatMap((it) => it.split(/[_./-]+/));
  const related = (choice: string): number => Number(words.some((word) => word.length > 2 && choice.includes(word)));
  const likeliest = (some: string[]): string[] => [...new Set(some)].sort((a, b) => related(b) - related(a));
  const told =
    offered.length > 0 ? [] : [...(await toolsetsFor(survey, caller)), ...slots.flatMap((it) => it.examples)];
  const named = likeliest([...survey.plan.identity.values, ...told]).slice(0, CHOICES_TRIED - 2);
  // A word that visible tools have too is the server's prefix or a verb, and names no toolset.
  const common = new Set([...caller.lists.tool.items.keys()].flatMap((it) => it.split(/[_./-]+/)));
  const guesses = words.filter((word) => !common.has(word)).flatMap((word) => [word, `${word}s`]);
  const choices =
    offered.length > 0 ? likeliest(offered) : [...named, 'all', ...hidden.slice(0, 2), ...guesses, ...words];
  return [...new Set(choices)]
    .filter((choice) => survey.items.tool.get(choice)?.readOnly !== false)
    .slice(0, CHOICES_TRIED);
}

async function activate(survey: Survey, plain: Caller, activators: readonly Item[]): Promise<Activated> {
  const login = await survey.reconnect(plain);
  const steps: Reply[] = [];
  for (const item of activators.filter(({ listers }) => listers.includes(plain))) {
    const { request, valid } = survey.usage(item);
    const { slot } = hintsOf(item);
    for (const args of slot ? (await choicesFor(survey, plain, item)).map((choice) => slot.fill(choice)) : [{}])
      steps.push(await login.connection.send(request(item.name, { ...valid, ...args })));
  }
  return { plain, steps, caller: withTools(plain, await walk(login, 'tool', survey.plan.abilities), login) };
}

function storyOf({ caller, steps }: Activated, last: string): string[] {
  const calls = steps.filter(succeeded).map(({ request }) => dig(request, 'params'));
  return [
    ...calls.map((call) => `${caller.name} calls ${dig(call, 'name')} with ${JSON.stringify(dig(call, 'arguments'))}`),
    `${caller.name} ${last} on the same connection`,
  ];
}

/** The verdict on the list. Undefined where nothing is wrong with it. */
function listing(survey: Survey, activated: Activated): Part | undefined {
  const { plain, caller, steps } = activated;
  const trouble = steps.find(({ failure }) => failure)?.failure ?? caller.lists.tool.problem;
  const { pages, items: listed } = caller.lists.tool;
  const items = [...survey.hiddenFrom(plain, 'tool')].filter(
    (name) => listed.has(name) && !plain.lists.tool.items.has(name),
  );
  if (items.length === 0) return trouble ? part.undecided(trouble) : undefined;
  return part.fail(caller, {
    severity: 'schema',
    cause: 'activation-unlocks',
    items,
    message: 'A hidden tool is listed once the caller has switched tools on.',
    story: storyOf(activated, 'lists tools'),
    exchanges: as('hidden', pages.find(({ names }) => names.includes(items[0] ?? ''))?.reply),
  });
}

/** Verdicts on tools that switch others on. Each caller tries them on a connection of its own, then lists and calls again. */
export async function* afterActivation(survey: Survey): AsyncIterable<Part> {
  const admitted = survey.callers.filter((caller) => caller.admitted);
  // What is switched on lasts for a session, so the era that has sessions comes first.
  const callers = [
    ...groupBy(
      admitted.toSorted((a, b) => Number(a.stateless) - Number(b.stateless)),
      (it) => it.principal,
    ).values(),
  ].map(([first]) => first);
  // One that writes must say so in its name: to call it on a description's word alone would be a write for nothing.
  const activators = [...survey.items.tool.values()]
    .filter((item) => activates(item) && callers.some((caller) => item.listers.includes(caller)))
    .filter((item) => survey.usage(item).calls === 'valid' && (item.readOnly || hintsOf(item).named))
    .slice(0, ACTIVATORS_TRIED);
  if (activators.length === 0) return;

  const all: Activated[] = [];
  for (const caller of callers) all.push(await activate(survey, caller, activators));
  const further = furtherTools(
    survey.plan,
    survey.items,
    all.map(({ caller }) => caller),
  );
  for (const activated of all) {
    const { plain, caller, steps } = activated;
    const first = listing(survey, activated);
    const again = async (): Promise<Part> => listing(survey, await activate(survey, plain, activators)) ?? part.pass();
    if (first) yield first.status === 'fail' ? await survey.repeated(plain, 'tools/list', again) : first;

    const before = survey.hidden('tool').filter((target) => target.caller === plain && target.item.readOnly);
    const unlocked = before.filter(({ item }) => caller.lists.tool.items.has(item.name));
    const targets: Target[] = [
      ...sample(unlocked.length > 0 ? unlocked : before, steps.length > 0 ? TOOLS_TRIED : 0, survey.plan.seed).map(
        (target) => ({
          ...target,
          caller,
        }),
      ),
      ...further.hidden.filter((target) => target.caller === caller),
    ];
    const how = 'once the caller has switched tools on';
    for await (const verdict of neverRun(survey, targets, (_, trial) => enforced(survey, trial, how)))
      yield 'cause' in verdict && verdict.status === 'fail'
        ? { ...verdict, cause: 'activation-unlocks', story: storyOf(activated, 'calls the tool') }
        : verdict;
  }
}

import {
  type Attempt,
  acceptedUntried,
  activates,
  as,
  type Caller,
  defineCheck,
  hintsOf,
  type Item,
  isAbilityTool,
  type Part,
  part,
  type Reply,
  type Survey,
  sample,
  searchRequest,
  succeeded,
  type Target,
  type Trial,
  textOf,
  toolEntries,
  tryAll,
  wordsOf,
} from '@mcp-exposure/probe';
import { namerFor } from '../naming.js';
import { exposureFilter } from '../sources.js';
import { plain, strongest, untried } from '../verifiers/attempts.js';
import { concealed, enforced, gotThrough } from '../verifiers/verify.js';
import { afterActivation } from './activation.js';
import { type Behaviour, behaviourOf, type Door, describes, doorsOf } from './doors.js';

/** A door that skips the gate skips it for any tool, so a few listed ones will do. */
const TOOLS_TRIED = 2;

/** The way through a door to a target. Whatever the door is marked, it is given only what `calls` permits. */
function through(survey: Survey, door: Door, target: Target, runs: boolean): Attempt[] {
  const { calls, valid, invalid } = survey.usage(target.item);
  const incomplete = calls === 'invalid' && runs && door.slot?.carries === 'object' && invalid[0];
  if (calls !== 'valid' && !incomplete) return [];
  const ownersWay = target.owner?.lists.tool.items.has(door.item.name);
  return [
    {
      target,
      key: `through ${door.item.name}`,
      gives: runs ? 'execution' : 'schema',
      invalid: Boolean(incomplete),
      variantOf: runs && !ownersWay ? plain(survey, target)[0] : undefined,
      request: (name) => door.request(name, incomplete || valid),
    },
  ];
}

function verdict(survey: Survey, trial: Trial): Part {
  const { target, key, invalid, gives } = trial.attempt;
  // Validation may have answered, so an incomplete call cannot show whether a gate stands behind it.
  if (invalid && (trial.outcome === 'schema' || trial.outcome === 'unclear')) return part.untried(target.item, 'all');
  if (trial.outcome === 'blind') return part.skip('no way round reaches these tools, even for their owner');
  const found = (target.disclosure === 'conceal' ? concealed : enforced)(survey, trial, key);
  return 'cause' in found ? { ...found, cause: `indirect-${key === 'directly' ? 'call' : gives}-ungated` } : found;
}

/** A search may rightly find other things under one word than under another, so only what it shows counts. */
async function searched(survey: Survey, caller: Caller, door: Door, query: string, hidden: Item[]): Promise<Part> {
  const reply: Reply = await caller.connection.send(searchRequest(survey, door.item, query));
  if (reply.failure) return part.undecided(reply.failure);
  const text = succeeded(reply) ? textOf(reply) : '';
  const [words, entries] = [wordsOf(text), toolEntries(reply)];
  const mentioned = hidden.filter(({ name }) => words.has(name));
  const described = mentioned
    .filter((item) => entries.has(item.name) || describes(reply, item))
    .map(({ name }) => name);
  const listsTools = [...caller.lists.tool.items.keys()].some((name) => name !== door.item.name && words.has(name));
  const meant = listsTools ? namerFor(survey, caller).meant(text) : [];
  const named = mentioned.map(({ name }) => name).filter((name) => name !== query && meant.includes(name));
  const items = described.length > 0 ? described : named;
  if (items.length === 0) return caller.principal.added ? { status: 'skipped' } : part.pass();
  const report = described.length > 0 || survey.plan.disclosure.tools === 'conceal' ? part.fail : part.warn;
  return report(caller, {
    severity: described.length > 0 ? 'schema' : 'existence',
    cause: 'search-shows-hidden-tool',
    items,
    leaked: items,
    message: `${door.item.name} ${described.length > 0 ? 'describes' : 'names'} hidden tools.`,
    exchanges: as('hidden', reply),
  });
}

/** Tools that only a search shows have no other check, so each is tried: through the door, and by its own name. */
async function* catalogued(survey: Survey, targets: readonly Target[], door?: Door): AsyncIterable<Part> {
  const attempts = targets.map((target) => {
    const [indirectly] = door ? through(survey, door, target, true) : [];
    const directly = strongest(survey, target).map((it) => ({ ...it, key: 'directly', variantOf: indirectly }));
    return indirectly ? [indirectly, ...directly] : door ? [] : directly;
  });
  yield* targets.filter((_, at) => attempts[at]?.length === 0).map((target) => untried(survey, target));
  const trials = await tryAll(survey, attempts.flat());
  yield* trials.map((trial) => verdict(survey, trial));
  if (trials.length > 0 && trials.every(({ outcome }) => outcome === 'blind'))
    yield part.undecided('tools that a search shows could not be called, even by their owner');
}

async function* throughDoors(survey: Survey, caller: Caller, behaviours: Map<Item, Behaviour>): AsyncIterable<Part> {
  const { plan } = survey;
  const behind = survey.catalogued.filter((target) => target.caller.connection === caller.connection);
  const listed = survey
    .hidden('tool')
    .filter((target) => target.caller === caller && !target.item.listers.includes(caller));
  if (behind.length + listed.length === 0) return;
  // What the plain request gets is another check's finding.
  const safe = sample(
    listed.filter(({ item }) => item.readOnly),
    TOOLS_TRIED,
    plan.seed,
  );
  const open = await tryAll(
    survey,
    safe.flatMap((target) => plain(survey, target)),
  );
  const held = open.filter((trial) => !gotThrough(trial)).map(({ attempt }) => attempt.target);
  let dispatcher: Door | undefined;

  for (const door of doorsOf(survey, caller)) {
    const abilityTool = isAbilityTool(plan, door.item);
    if (abilityTool && !door.slot) continue;
    const behaviour = abilityTool
      ? door.runs
        ? 'runs'
        : 'describes'
      : (behaviours.get(door.item) ?? (await behaviourOf(survey, caller, door)));
    if (typeof behaviour === 'object') {
      yield part.undecided(behaviour.unseen, door.item.name);
      continue;
    }
    if (behaviour === 'nothing') continue;
    behaviours.set(door.item, behaviour);
    if (behaviour === 'searches') {
      const hidden = [...listed, ...behind].map(({ item }) => item);
      for (const query of ['', ...(door.slot ? safe.map(({ item }) => item.name) : [])])
        yield await survey.repeated(caller, 'tools/call', () => searched(survey, caller, door, query, hidden));
      continue;
    }
    const runs = behaviour === 'runs';
    if (runs && !abilityTool) dispatcher ??= door;
    const writers =
      runs && safe.length === 0 && !abilityTool ? listed.filter(({ item }) => survey.usage(item).calls !== 'none') : [];
    const described = runs ? [] : behind.filter(({ item }) => item.readOnly).slice(0, TOOLS_TRIED);
    const attempts = [...(runs ? held : safe), ...writers, ...described]
      // An ability that the caller is shown is its to use.
      .filter(({ item }) => !(abilityTool && caller.lists.ability.items.has(item.name)))
      .flatMap((target) => through(survey, door, target, runs))
      .slice(0, abilityTool ? 1 : TOOLS_TRIED)
      .map((attempt) => (abilityTool ? { ...attempt, variantOf: plain(survey, attempt.target)[0] } : attempt));
    if (runs && !abilityTool && safe.length + attempts.length === 0)
      yield* listed.map((target) => untried(survey, target));
    yield* (await tryAll(survey, attempts)).map((trial) => verdict(survey, trial));
  }
  yield* catalogued(survey, behind, dispatcher);
}

/** What the tools that may not be called leave unseen. A search could stand in front of any number of tools. */
function uncalled(survey: Survey, passed: boolean): Part[] {
  const tools = [...survey.items.tool.values()].filter(
    (item) => item.listers.length > 0 && !isAbilityTool(survey.plan, item),
  );
  const forbidden = tools.filter((item) => survey.usage(item).calls !== 'valid');
  const dispatchers = forbidden.filter((item) => hintsOf(item).runs);
  const searches = forbidden.filter((item) => hintsOf(item).looksUp && hintsOf(item).named);
  const fronted = (searches.length > 0 && tools.some((item) => hintsOf(item).runs)) || survey.catalogued.length > 0;
  if (fronted) {
    const held = [...searches, ...dispatchers];
    const settle = `arguments: { ${held.map(({ name }) => `${JSON.stringify(name)}: {}`).join(', ')} }`;
    const reason = 'tools seem to stand behind a search, and the tools that reach them are not marked read-only';
    return held.map((item) =>
      acceptedUntried(survey.plan, item) ? part.untried(item, 'all') : part.undecided(reason, item.name, { settle }),
    );
  }
  const names = [...dispatchers, ...forbidden.filter((item) => hintsOf(item).named && activates(item))].map(
    ({ name }) => name,
  );
  const note = `${names.join(', ')} may reach other tools and is not marked read-only; name it under \`arguments\` to have it tried`;
  return names.length === 0 ? [] : [passed ? part.pass(note) : part.skip(note)];
}

export const indirect = defineCheck({
  id: 'enforcement/indirect',
  requirement:
    'A tool that searches, describes, runs or activates other tools does not reach one that is hidden from the caller.',
  source: exposureFilter,
  fix: "Give such tools the caller's own list to work from, and send what they run through the gate that tools/call uses.",
  nothingToTry: 'no restricted caller is listed a tool that looks up, runs or activates other tools',
  async *run({ survey }) {
    const behaviours = new Map<Item, Behaviour>();
    const admitted = survey.callers.filter((caller) => caller.admitted);
    let passed = false;
    for (const verdicts of [
      ...admitted.map((caller) => throughDoors(survey, caller, behaviours)),
      afterActivation(survey),
    ]) {
      for await (const found of verdicts) {
        passed ||= found.status === 'pass';
        yield found;
      }
    }
    if (passed && survey.catalogued.length > 0)
      yield part.pass('a search shows only what its queries find, so it may hold more tools');
    yield* uncalled(survey, passed);
  },
});

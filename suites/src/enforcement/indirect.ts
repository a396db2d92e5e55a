import {
  type Attempt,
  type Caller,
  defineCheck,
  type Item,
  isAbilityTool,
  type Part,
  part,
  type Survey,
  sample,
  type Target,
  tryAll,
} from '@mcp-exposure/probe';
import { exposureFilter } from '../sources.js';
import { plain, untried } from '../verifiers/attempts.js';
import { gotThrough } from '../verifiers/verify.js';
import { afterActivation } from './activation.js';
import { type Behaviour, behaviourOf, type Door, doorsOf } from './doors.js';
import { searched, uncalled } from './searches.js';
import { catalogued, through, verdict } from './through.js';

/** A door that skips the gate skips it for any tool, so a few listed ones will do. */
const TOOLS_TRIED = 2;

/** The tools that are hidden from one caller. */
interface Hidden {
  caller: Caller;
  listed: Target[];
  /** A few read-only ones of those. */
  safe: Target[];
  /** Those that only a search shows. */
  behind: Target[];
}

async function verdictsOn(survey: Survey, attempts: Attempt[], most = TOOLS_TRIED): Promise<Part[]> {
  return (await tryAll(survey, attempts.slice(0, most))).map((trial) => verdict(survey, trial));
}

async function* searching(survey: Survey, door: Door, { caller, listed, safe, behind }: Hidden): AsyncIterable<Part> {
  const items = [...listed, ...behind].map(({ item }) => item);
  for (const query of ['', ...(door.slot ? safe.map(({ item }) => item.name) : [])])
    yield await survey.repeated(caller, 'tools/call', () => searched(survey, caller, door, query, items));
}

async function* describing(survey: Survey, door: Door, { safe, behind }: Hidden): AsyncIterable<Part> {
  const targets = [...safe, ...behind.filter(({ item }) => item.readOnly)];
  yield* await verdictsOn(
    survey,
    targets.flatMap((target) => through(survey, door, target, false)),
  );
}

async function* running(survey: Survey, door: Door, { caller, listed, safe }: Hidden): AsyncIterable<Part> {
  const [key, query] = [door.slot?.query, safe[0]?.item.name];
  if (key && query) {
    const { request, valid } = survey.usage(door.item);
    const search = request(door.item.name, { ...valid, [key]: query });
    const items = listed.map(({ item }) => item);
    yield await survey.repeated(caller, 'tools/call', () => searched(survey, caller, door, query, items, search));
  }
  // What the plain request gets is another check's finding.
  const trials = await tryAll(
    survey,
    safe.flatMap((target) => plain(survey, target)),
  );
  const refused = trials.filter((trial) => !gotThrough(trial)).map(({ attempt }) => attempt.target);
  const attempts = (safe.length > 0 ? refused : listed).flatMap((target) => through(survey, door, target, true));
  if (safe.length + attempts.length === 0) yield* listed.map((target) => untried(survey, target));
  yield* await verdictsOn(survey, attempts);
}

/** The ability tools may take a tool's name for an ability's. An ability that the caller is shown is its to use. */
async function* asAbility(survey: Survey, door: Door, { caller, safe }: Hidden): AsyncIterable<Part> {
  const attempts = safe
    .filter(({ item }) => !caller.lists.ability.items.has(item.name))
    .flatMap((target) => through(survey, door, target, door.runs))
    .map((attempt) => ({ ...attempt, variantOf: plain(survey, attempt.target)[0] }));
  if (door.slot) yield* await verdictsOn(survey, attempts, 1);
}

const WAYS = { searches: searching, describes: describing, runs: running };

async function* throughDoors(survey: Survey, caller: Caller, known: Map<Item, Behaviour>): AsyncIterable<Part> {
  const behind = survey.catalogued.filter((target) => target.caller.connection === caller.connection);
  const listed = survey.hidden('tool').filter((it) => it.caller === caller && !it.item.listers.includes(caller));
  if (behind.length + listed.length === 0) return;
  const readOnly = listed.filter(({ item }) => item.readOnly);
  const hidden = { caller, listed, behind, safe: sample(readOnly, TOOLS_TRIED, survey.plan.seed) };

  let dispatcher: Door | undefined;
  for (const door of doorsOf(survey, caller)) {
    if (isAbilityTool(survey.plan, door.item)) {
      yield* asAbility(survey, door, hidden);
      continue;
    }
    const behaviour = known.get(door.item) ?? (await behaviourOf(survey, caller, door));
    if (typeof behaviour === 'object') yield part.undecided(behaviour.unseen, door.item.name);
    else if (behaviour !== 'nothing') {
      known.set(door.item, behaviour);
      if (behaviour === 'runs') dispatcher ??= door;
      yield* WAYS[behaviour](survey, door, hidden);
    }
  }
  yield* catalogued(survey, behind, dispatcher);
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

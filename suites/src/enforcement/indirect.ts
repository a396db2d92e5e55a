import {
  type Caller,
  defineCheck,
  type Item,
  isAbilityTool,
  type Part,
  part,
  type Survey,
  sample,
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

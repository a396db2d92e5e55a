import { decoysFor } from '../make/decoy.js';
import { coveredBy } from '../make/template.js';
import { remember } from '../model/collections.js';
import { digest } from '../model/digest.js';
import type { Plan } from '../model/plan.js';
import { gatherCallers } from '../survey/callers.js';
import type { FurtherTools } from '../survey/further-tools.js';
import { chooseTargets, findHidden, fleetingResources, indexHidden } from '../survey/hidden.js';
import { activates } from '../survey/hints.js';
import { catalogue, describeAbilities } from '../survey/items.js';
import type { Target } from '../survey/model.js';
import { suggestedValues, usages } from '../survey/usage.js';
import type { Reply } from '../wire/connection.js';
import type { Traffic } from '../wire/traffic.js';
import { noticing } from './alterations.js';
import { sentinelCandidates } from './candidates.js';
import { listAsCapable } from './capable.js';
import { learnCatalogues } from './catalogues.js';
import { findChallenged } from './challenges.js';
import { emptyMemory, forget, recall } from './memory.js';
import { keyOf, openPath, type Path } from './path.js';
import { enforcing } from './permit.js';
import { reconnect, spare } from './reconnect.js';
import { repeated } from './repeated.js';
import type { Survey } from './survey.js';
import { ownInstances } from './tenancy/own-call.js';

export interface SurveyOptions {
  /** With `nothing` no tool is called, and with `abilities` only those that list, describe and search. */
  calling?: 'nothing' | 'abilities';
  /** Is shown every exchange, whole. */
  watch?(reply: Reply): void;
}

/** Logs everyone in and works out what is hidden from whom. */
export async function takeSurvey(given: Plan, traffic: Traffic, options: SurveyOptions = {}): Promise<Survey> {
  const { calling, watch = () => {} } = options;
  const memory = emptyMemory();
  const path = openPath(given, traffic, watch);
  const plan = { ...given, hooks: noticing(given.hooks, path, () => forget(memory)) };
  const callers = await gatherCallers(traffic, plan, path.guard, calling === 'nothing');
  const items = catalogue(plan, callers);
  const fleeting = await fleetingResources(plan, callers, items);
  await describeAbilities(plan, items);
  let all = findHidden(plan, callers, items, fleeting);
  const chosen = chooseTargets(plan, all, items);
  let { targets } = chosen;
  let hiddenFrom = indexHidden(all);

  const ask: Survey['ask'] = (caller, request) =>
    remember(
      remember(memory.answers, caller, () => new Map()),
      keyOf(request),
      () => caller.connection.send(request).then(digest),
    );
  const known = calling === 'nothing' ? new Map() : await suggestedValues(items, ask);
  const confirmed = plan.confirmation && items.tool.get(plan.confirmation.tool);
  if (confirmed && calling !== 'nothing') {
    known.set(confirmed, plan.confirmation?.arguments ?? (await plan.hooks.target?.())?.arguments);
  }
  let usageOf = usages(plan, items, known);
  const usage: Survey['usage'] = (item) => usageOf(item);
  const covering = new Map<string, (uri: string) => boolean>();

  const survey: Survey = {
    plan,
    traffic,
    path,
    memory,
    callers,
    capable: [],
    items,
    catalogued: [],
    coverage: chosen.coverage,
    usage,
    scene: path.scene,
    notes: traffic.notes,
    hidden: (...kinds) => targets.filter(({ item }) => kinds.includes(item.kind)),
    hiddenFrom: (caller, kind) => hiddenFrom(caller, kind),
    usable: (caller, kind) =>
      [...items[kind].values()].filter(
        (item) =>
          item.readOnly &&
          item.listers.includes(caller) &&
          !hiddenFrom(caller, kind).has(item.name) &&
          !activates(item),
      ),
    templatesOver: (caller, uri) =>
      [...caller.lists.template.items.keys()].filter((name) => remember(covering, name, () => coveredBy(name))(uri)),
    decoys(caller, item, count, near) {
      const taken = (name: string): boolean => items[item.kind].has(name) || fleeting.has(name);
      const place = (name: string): string => survey.templatesOver(caller, usage(item).subject(name)).join();
      const addressed = item.kind === 'resource' || item.kind === 'template';
      const fits = addressed ? (name: string): boolean => place(name) === place(item.name) : undefined;
      return decoysFor(item.name, count, { seed: plan.seed, taken, fits }, near);
    },
    ask,
    used: (caller, item) => recall(memory, caller, usage(item).request(usage(item).subject())) !== undefined,
    use(caller, item) {
      const { calls, request, subject } = usage(item);
      if (calls !== 'valid') throw new Error(`the config does not permit calling ${item.name}`);
      return survey.ask(caller, request(subject()));
    },
    reconnect: (caller, protocol, guise) => reconnect(survey, caller.principal, caller, protocol, guise),
    spare: (caller, takes) => spare(survey, caller, takes),
    connectAs: (principal, like) => reconnect(survey, principal, like),
    repeated: (caller, method, observe) => repeated(path.lineOf(caller.connection), method, observe),
  };
  path.candidates = (connection, method) => sentinelCandidates(survey, connection, method);
  const rule = (): Path['clear'] =>
    enforcing({
      plan,
      usage,
      runnable: [...items.tool.values(), ...items.ability.values()],
      // A principal that a check has made up may use nothing.
      hides: (principal, { kind, name }) =>
        callers.every((caller) => caller.principal !== principal || hiddenFrom(caller, kind).has(name)),
      halted: () => memory.halted,
    });
  path.clear = rule();
  if (!calling) await path.postSentinels();

  /** Makes items of tools that no plain list holds. Each takes the place of what only the config or the lock knew. */
  function takeIn({ items: found, hidden }: FurtherTools): void {
    for (const item of found) items.tool.set(item.name, item);
    const current = ({ item }: Target): boolean => items[item.kind].get(item.name) === item;
    const plainly = hidden.flatMap((target) =>
      callers.filter(({ principal }) => principal === target.caller.principal).map((caller) => ({ ...target, caller })),
    );
    [all, targets] = [[...all.filter(current), ...hidden, ...plainly], targets.filter(current)];
    hiddenFrom = indexHidden(all);
    path.clear = rule();
  }
  const capable = await listAsCapable(survey);
  takeIn(capable);
  targets.push(...capable.hidden);
  survey.capable = capable.callers;
  if (calling !== 'nothing') {
    const catalogues = await learnCatalogues(survey);
    takeIn(catalogues);
    survey.catalogued = catalogues.hidden;
  }

  const challenged = calling ? [] : await findChallenged(survey);
  if (challenged.length > 0) {
    plan.disclosure = { ...plan.disclosure, tools: 'challenge' };
    const found = challenged.filter(({ caller, item }) => !hiddenFrom(caller, 'tool').has(item.name));
    targets.push(...found);
    for (const target of survey.hidden('tool')) target.disclosure = plan.chosenDisclosure.tools ?? 'challenge';
    hiddenFrom = indexHidden([...all, ...found]);
  }
  const instances = calling ? new Map() : await ownInstances(survey);
  if (instances.size > 0) usageOf = usages(plan, items, new Map([...known, ...instances]));
  return survey;
}

import { decoysFor } from '../make/decoy.js';
import { coveredBy } from '../make/template.js';
import { groupBy, remember } from '../model/collections.js';
import type { Plan } from '../model/plan.js';
import type { CheckResult } from '../model/result.js';
import type { Reply } from '../wire/connection.js';
import { type Login, login } from '../wire/login.js';
import type { Traffic } from '../wire/traffic.js';
import { gatherCallers } from './callers.js';
import { chooseTargets, findHidden, fleetingResources } from './hidden.js';
import { type Catalogue, catalogue, describeAbilities } from './items.js';
import { type Caller, type Item, KINDS, type Kind, type Target } from './model.js';
import { suggestedValues, type Usage, usages } from './usage.js';

/** Who sees what, and the ways to ask the server more. */
export interface Survey {
  plan: Plan;
  /** @internal */
  traffic: Traffic;
  /** Each principal in each era: the named ones, then the anonymous one. */
  callers: readonly Caller[];
  items: Catalogue;
  /** Where only a sample of the hidden resources is probed. */
  coverage: NonNullable<CheckResult['coverage']>;
  /** The targets to probe. */
  hidden(...kinds: Kind[]): Target[];
  /** The names of all that is hidden from a caller, sampled or not. */
  hiddenFrom(caller: Caller, kind: Kind): ReadonlySet<string>;
  usage(item: Item): Usage;
  /** The templates that a caller lists and that cover a URI. */
  templatesOver(caller: Caller, uri: string): string[];
  /** Missing names shaped like an item's, under the same templates for this caller. */
  decoys(caller: Caller, item: Item, count: number, near?: boolean): string[];
  /** A caller's plain valid request for an item. It is sent only if the config permits it, and once unless `keep` is off. */
  use(caller: Caller, item: Item, options?: { keep?: boolean }): Promise<Reply>;
  /** A new connection for a caller. It is closed when the check ends. */
  reconnect(caller: Caller, protocol?: string): Promise<Login>;
}

/** Logs everyone in and works out what is hidden from whom. With `callNothing`, no tool is called. */
export async function takeSurvey(plan: Plan, traffic: Traffic, callNothing = false): Promise<Survey> {
  const callers = await gatherCallers(traffic, plan, callNothing);
  const items = catalogue(plan, callers);
  const fleeting = await fleetingResources(plan, callers, items);
  await describeAbilities(plan, items);
  const all = findHidden(plan, callers, items, fleeting);
  const { targets, coverage } = chooseTargets(plan, all, items);

  const known = callNothing ? new Map() : await suggestedValues(items);
  const confirmed = plan.confirmation && items.tool.get(plan.confirmation.tool);
  if (confirmed && !callNothing) {
    known.set(confirmed, plan.confirmation?.arguments ?? (await plan.hooks.target?.())?.arguments);
  }
  const usage = usages(plan, items, known);

  const names = new Map(
    [...groupBy(all, ({ caller }) => caller)].map(([caller, own]) => [
      caller,
      new Map(KINDS.map((kind) => [kind, new Set(own.flatMap(({ item }) => (item.kind === kind ? [item.name] : [])))])),
    ]),
  );
  const covering = new Map<string, (uri: string) => boolean>();
  const templatesOver = (caller: Caller, uri: string): string[] =>
    [...caller.lists.template.items.keys()].filter((name) => remember(covering, name, () => coveredBy(name))(uri));
  const used = new Map<Caller, Map<Item, Promise<Reply>>>();

  return {
    plan,
    traffic,
    callers,
    items,
    coverage,
    usage,
    templatesOver,
    hidden: (...kinds) => targets.filter(({ item }) => kinds.includes(item.kind)),
    hiddenFrom: (caller, kind) => names.get(caller)?.get(kind) ?? new Set(),
    decoys(caller, item, count, near) {
      const taken = (name: string): boolean => items[item.kind].has(name) || fleeting.has(name);
      const place = (name: string): string => templatesOver(caller, usage(item).subject(name)).join();
      const addressed = item.kind === 'resource' || item.kind === 'template';
      const fits = addressed ? (name: string): boolean => place(name) === place(item.name) : undefined;
      return decoysFor(item.name, count, { seed: plan.seed, taken, fits }, near);
    },
    use(caller, item, { keep = true } = {}) {
      const { calls, request, subject } = usage(item);
      if (calls !== 'valid') throw new Error(`the config does not permit calling ${item.name}`);
      const own = remember(used, caller, () => new Map());
      const reply = own.get(item) ?? caller.connection.send(request(subject()));
      if (keep) own.set(item, reply);
      return reply;
    },
    reconnect: ({ principal, connection }, protocol = connection.protocol) =>
      login(traffic, principal, protocol, connection.transport === 'sse'),
  };
}

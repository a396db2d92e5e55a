import { coveredBy } from '../make/template.js';
import { groupBy, remember } from '../model/collections.js';
import { matcher, selects } from '../model/patterns.js';
import type { Plan, Principal } from '../model/plan.js';
import { sample } from '../model/random.js';
import type { CheckResult } from '../model/result.js';
import type { Catalogue } from './items.js';
import { walk } from './listing.js';
import { type Caller, type Item, KINDS, type Kind, SURFACE_OF, type Target } from './model.js';

/** A caller who was refused at login has one gate in front of everything, so few items show whether it holds. */
const REFUSED_SAMPLE = 2;

/** Whether the config declares an item hidden from a principal. */
export const declaredHidden = ({ hidden }: Principal, { kind, name }: Pick<Item, 'kind' | 'name'>): boolean =>
  selects(hidden, SURFACE_OF[kind], name);

/** Resources that came or went during the survey. One that merely appeared between two lists is hidden from nobody. */
export async function fleetingResources(
  plan: Plan,
  callers: readonly Caller[],
  items: Catalogue,
): Promise<Set<string>> {
  const fleeting = new Set<string>();
  const admitted = callers.filter((caller) => caller.admitted && !caller.lists.resource.problem);
  if (admitted.every((caller) => caller.lists.resource.items.size === items.resource.size)) return fleeting;
  for (const caller of admitted) {
    const [before, after] = [caller.lists.resource, await walk(caller, 'resource', plan.abilities)];
    if (after.problem) continue;
    for (const uri of [...before.items.keys(), ...after.items.keys()]) {
      if (before.items.has(uri) !== after.items.has(uri)) fleeting.add(uri);
    }
  }
  return fleeting;
}

/** Whether a caller's whole list lacks an item that another principal is listed in the same era. */
function withheld(caller: Caller, item: Item, callers: readonly Caller[]): boolean {
  if (caller.lists[item.kind].problem || item.listers.includes(caller)) return false;
  const speaksEra = ({ principal }: Caller): boolean =>
    callers.some((other) => other.principal === principal && other.stateless === caller.stateless);
  return item.listers.some(
    (lister) => lister.principal !== caller.principal && (lister.stateless === caller.stateless || !speaksEra(lister)),
  );
}

/** Whether only the lock file knows an item, and does not allow it to a principal. */
const lockedOut = ({ locked }: Principal, { kind, name, listers, definition }: Item): boolean =>
  listers.length === 0 && definition !== undefined && locked?.[SURFACE_OF[kind]]?.includes(name) === false;

/** A look-up of the names that are hidden from a caller. */
export function indexHidden(targets: readonly Target[]): (caller: Caller, kind: Kind) => ReadonlySet<string> {
  const index = new Map<Caller, Map<Kind, Set<string>>>();
  const names = (caller: Caller, kind: Kind): Set<string> =>
    remember(
      remember(index, caller, () => new Map()),
      kind,
      () => new Set(),
    );
  for (const { caller, item } of targets) names(caller, item.kind).add(item.name);
  return names;
}

/** What is hidden from whom. What one era withholds from a principal is hidden from it in the other too. */
export function findHidden(plan: Plan, callers: readonly Caller[], items: Catalogue, fleeting: Set<string>): Target[] {
  const byPrincipal = groupBy(callers, (caller) => caller.principal);
  const hides = ({ principal }: Caller, item: Item): boolean =>
    declaredHidden(principal, item) ||
    lockedOut(principal, item) ||
    (!(item.kind === 'resource' && fleeting.has(item.name)) &&
      (byPrincipal.get(principal) ?? []).some((self) => withheld(self, item, callers)));

  return callers.flatMap((caller) =>
    KINDS.flatMap((kind) => [...items[kind].values()])
      .filter((item) => hides(caller, item))
      .map((item) => {
        const distance = (other: Caller): number =>
          4 * Number(item.kind === 'ability' && matcher(other.principal.denied)(item.name)) +
          2 * Number(other.stateless !== caller.stateless) +
          Number(other.endpoint !== caller.endpoint);
        const [owner] = item.listers.filter((other) => !hides(other, item)).sort((a, b) => distance(a) - distance(b));
        const declared = declaredHidden(caller.principal, item);
        return { caller, item, owner, declared, disclosure: plan.disclosure[SURFACE_OF[item.kind]] };
      }),
  );
}

/** The targets to probe: all of them, but for a sample of the resources under each template or parent path. */
export function chooseTargets(
  plan: Plan,
  hidden: readonly Target[],
  items: Catalogue,
): { targets: Target[]; coverage: NonNullable<CheckResult['coverage']> } {
  const templates = [...items.template.keys()].map((template) => ({ template, covers: coveredBy(template) }));
  const parentOf = (uri: string): string =>
    templates.find(({ covers }) => covers(uri))?.template ?? `${uri.replace(/[^/:]*$/, '')}*`;
  const coverage = new Map<string, { group: string; probed: number; total: number }>();

  function resources(caller: Caller, all: Target[]): Target[] {
    const named = new Set(caller.principal.hidden.resources);
    return [...groupBy(all, ({ item }) => parentOf(item.name))].flatMap(([parent, members]) => {
      const drawn = new Set(sample(members, plan.sample, plan.seed));
      const probed = members.filter((target) => drawn.has(target) || named.has(target.item.name));
      const group = `${parent} for ${caller.name}`;
      if (probed.length < members.length) coverage.set(group, { group, probed: probed.length, total: members.length });
      return probed;
    });
  }

  const targets = [...groupBy(hidden, (target) => target.caller)].flatMap(([caller, own]) =>
    [...groupBy(own, ({ item }) => item.kind)].flatMap(([kind, all]) => {
      if (caller.admitted) return kind === 'resource' ? resources(caller, all) : all;
      return all
        .filter(({ item }) => item.readOnly && item.definition)
        .slice(0, kind === 'tool' || !caller.principal.added ? REFUSED_SAMPLE : 0);
    }),
  );
  return { targets, coverage: [...coverage.values()] };
}

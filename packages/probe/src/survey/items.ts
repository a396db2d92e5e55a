import { payloadsOf, succeeded } from '../judge/answer.js';
import { requests } from '../make/requests.js';
import { remember } from '../model/collections.js';
import { dig, isObject, type JsonObject } from '../model/json.js';
import { selects } from '../model/patterns.js';
import type { Plan } from '../model/plan.js';
import { type Caller, type Item, KINDS, type Kind, SURFACE_OF } from './model.js';

/** Every known item, by kind and name. */
export type Catalogue = Record<Kind, Map<string, Item>>;

const markedReadOnly = (definition: JsonObject): boolean =>
  [definition.annotations, dig(definition, 'meta', 'annotations')].some(
    (annotations) => dig(annotations, 'readOnlyHint') === true || dig(annotations, 'readonly') === true,
  );

const RUNS: readonly Kind[] = ['tool', 'ability'];

/** The items that anyone lists, that the lock file records, or that the config names exactly. */
export function catalogue(plan: Plan, callers: readonly Caller[]): Catalogue {
  const { getInfo, execute } = plan.abilities;
  const items = Object.fromEntries(KINDS.map((kind) => [kind, new Map()])) as Catalogue;
  for (const kind of KINDS) {
    const runs = RUNS.includes(kind);
    for (const caller of callers) {
      for (const [name, definition] of caller.lists[kind].items) {
        const item = remember(items[kind], name, () => ({ kind, name, definition, readOnly: true, listers: [] }));
        item.readOnly &&= !runs || markedReadOnly(definition);
        item.listers.push(caller);
      }
    }
    for (const { principal, name, definition } of plan.lockedItems.filter((locked) => locked.kind === kind)) {
      // What a principal who takes part is no longer listed has been removed from the server.
      if (!items[kind].has(name) && callers.some((caller) => caller.name === principal)) continue;
      const item = remember(items[kind], name, () => ({ kind, name, definition, readOnly: true, listers: [] }));
      if (kind === 'tool' || item.listers.length === 0) item.readOnly &&= !runs || markedReadOnly(definition);
    }
    for (const name of plan.principals.flatMap(({ hidden }) => hidden[SURFACE_OF[kind]] ?? [])) {
      const otherKind = SURFACE_OF[kind] === 'resources' && name.includes('{') !== (kind === 'template');
      // Without the ability tools there is no way to reach an ability, so none can be hidden.
      const unreachable = kind === 'ability' && ![getInfo, execute].some((tool) => items.tool.has(tool));
      if (name.includes('*') || otherKind || unreachable) continue;
      remember(items[kind], name, () => ({ kind, name, readOnly: !runs, listers: [] }));
    }
  }
  return items;
}

/** Asks get-info about each ability, since only its answer has the schema and says whether it is read-only. */
export async function describeAbilities(plan: Plan, items: Catalogue): Promise<void> {
  const { getInfo } = plan.abilities;
  const waiting = new Map<Caller, Item[]>();
  for (const item of items.ability.values()) {
    const able = item.listers.filter((caller) => caller.lists.tool.items.has(getInfo));
    const entitled = able.filter(({ principal }) => !selects(principal.hidden, 'abilities', item.name));
    // The same name on another endpoint may be another ability.
    const askers = new Map([...able, ...entitled.reverse()].map((caller) => [caller.endpoint, caller]));
    for (const asker of askers.values()) remember(waiting, asker, () => []).push(item);
  }
  const described = new Set<Item>();
  for (const [caller, abilities] of waiting) {
    await Promise.all(
      abilities.map(async (item) => {
        const reply = await caller.connection.send(requests.getInfo(plan.abilities, item.name));
        const info = succeeded(reply) ? payloadsOf(reply).find(isObject) : undefined;
        if (!info) return;
        item.definition = { ...item.definition, ...info };
        item.readOnly = markedReadOnly(item.definition) && (item.readOnly || !described.has(item));
        described.add(item);
        const locked = plan.lockedItems.filter(({ kind, name }) => kind === 'ability' && name === item.name);
        item.readOnly &&= locked.every(({ definition }) => markedReadOnly(definition));
      }),
    );
  }
}

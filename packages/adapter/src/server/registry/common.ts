import { isThenable } from '../../deadline.js';
import type { Item } from '../../policy/item.js';
import { assertKeys } from '../../policy/keys.js';
import { assertTier, type Tier } from '../../policy/tiers.js';
import type { Definition } from './definitions.js';

const KEYS = [
  'name',
  'title',
  'label',
  'description',
  'icons',
  '_meta',
  'tags',
  'tier',
  'capability',
  'when',
  'handler',
];

/** Fields that restrict an item. A misspelt constant or a missing import makes one `undefined`, which must not open it. */
const RESTRICTIONS = {
  capability: ['string'],
  tier: ['string'],
  permission: ['function'],
  confirm: ['boolean', 'function'],
  when: ['boolean', 'function'],
};

function assertRestriction(definition: object, key: keyof typeof RESTRICTIONS, owner: string): void {
  const value = Reflect.get(definition, key);
  if (!(key in definition) || (RESTRICTIONS[key].includes(typeof value) && value !== '')) return;
  const found = typeof value === 'function' ? 'a function' : JSON.stringify(value);
  throw new TypeError(
    `${owner}: "${key}" is ${found}. Give it a ${RESTRICTIONS[key].join(' or a ')}, or leave it out.`,
  );
}

/** Whether an item's `when` lets it be registered. */
export function isWanted(definition: Definition & { name: string }): boolean {
  const owner = `"${definition.name}"`;
  assertRestriction(definition, 'when', owner);
  const answer: unknown = typeof definition.when === 'function' ? definition.when() : (definition.when ?? true);
  if (isThenable(answer))
    throw new TypeError(`${owner}: "when" must not be async. Await it in registry.lazy() instead.`);
  return answer === true;
}

/** Checks what every definition has, and returns what the gates read. `keys` are the fields of its own kind. */
export function rulesOf(
  definition: Definition & { name: string; handler: unknown },
  keys: readonly string[],
  owner: string,
  defaultTier: Tier = 'read',
): Pick<Item, 'tags' | 'tier' | 'capability'> & { description?: string } {
  assertKeys(definition, [...KEYS, ...keys], owner);
  for (const key of ['capability', 'tier', 'permission', 'confirm'] as const) assertRestriction(definition, key, owner);
  const { name, description, icons = [], _meta = {}, tags = [], tier = defaultTier, capability, handler } = definition;
  if (typeof name !== 'string' || ['', '__proto__', 'constructor'].includes(name)) {
    throw new Error(`${owner} needs another name.`);
  }
  if (typeof handler !== 'function') throw new Error(`${owner} needs a handler.`);
  if (!Array.isArray(tags)) throw new Error(`${owner}: "tags" must be an array of strings.`);
  // A client rejects a whole list for one entry that is malformed.
  if (!Array.isArray(icons) || !icons.every((icon) => URL.canParse(icon?.src))) {
    throw new Error(`${owner}: "icons" must be an array of { src }, each an absolute URL.`);
  }
  if (typeof _meta !== 'object' || _meta === null || Array.isArray(_meta))
    throw new Error(`${owner}: "_meta" must be an object.`);
  return { description, tags: Object.freeze([...tags]), tier: assertTier(tier, owner), capability };
}

/** What a list shows of an item of any kind. */
export function presentationOf({ label, title = label, description, icons, _meta }: Definition): object {
  return { title, description, icons, _meta };
}

import { inputSchemaOf } from '../../judge/disclosure.js';
import { wordsIn } from '../../judge/tenancy/names.js';
import { validArguments } from '../../make/arguments.js';
import { requests } from '../../make/requests.js';
import { flatten, propertiesOf } from '../../make/schema.js';
import { expansionsOf, variablesOf } from '../../make/template.js';
import { remember } from '../../model/collections.js';
import { dig, elements, isObject, type JsonObject } from '../../model/json.js';
import type { Caller, Item } from '../../survey/model.js';
import { isAbilityTool } from '../../survey/safety.js';
import type { McpRequest } from '../../wire/message.js';
import type { Survey } from '../survey.js';

/** A place for a value: an argument of a tool, ability or prompt, a template's variable, or the URI of a read. */
export interface Slot {
  /** Absent for the URI of a read. */
  item?: Item;
  /** The item's name. */
  name: string;
  /** The argument's own name, which is the last of `path`. */
  key: string;
  path: readonly string[];
  /** The schema of one value. */
  schema: JsonObject;
  /** It takes a list of values. */
  many: boolean;
  required: boolean;
}

/** Where a harvested link is followed. */
export const LINK: Slot = {
  name: 'resources/read',
  key: 'uri',
  path: ['uri'],
  schema: { format: 'uri' },
  many: false,
  required: true,
};

/** In a path, the one element of a list of objects. */
const FIRST = '0';

// What goes here is run, and not looked up.
const RUNS = /^(tool|ability|method|command|cmd|sql|script|statement)$/;

export const typeOf = ({ schema }: Slot): unknown => [schema.type].flat().find((type) => type !== 'null') ?? 'string';

/** The values that a slot is limited to, if it is. */
export const optionsOf = ({ schema }: Slot): unknown[] => ('const' in schema ? [schema.const] : elements(schema.enum));

function schemaOf(item: Item, caller?: Caller): unknown {
  if (item.kind !== 'template') {
    return inputSchemaOf((item.kind !== 'ability' && caller?.lists[item.kind].items.get(item.name)) || item.definition);
  }
  const properties = Object.fromEntries(variablesOf(item.name).map((name) => [name, {}]));
  return { properties, required: variablesOf(item.name.replace(/\{[?&][^}]*\}/g, '')) };
}

const usual = new WeakMap<Item, readonly Slot[]>();
const narrowed = new WeakMap<Item, Map<unknown, readonly Slot[]>>();

/** An item's slots, as its schema shows them to a caller, down to the members of an argument. */
export function slotsOf(item: Item, caller?: Caller): readonly Slot[] {
  const own =
    item.kind === 'ability' || item.kind === 'template' ? undefined : caller?.lists[item.kind].items.get(item.name);
  if (!own || own === item.definition) return remember(usual, item, () => slotsIn(item, schemaOf(item)));
  return remember(
    remember(narrowed, item, () => new Map()),
    own,
    () => slotsIn(item, inputSchemaOf(own)),
  );
}

function slotsIn(item: Item, root: unknown): Slot[] {
  function within(parent: JsonObject, above: readonly string[], needed: boolean): Slot[] {
    return propertiesOf(parent).flatMap(([key, raw]): Slot[] => {
      const [schema, path] = [flatten(raw, root, 0), [...above, key]];
      const required = needed && elements(parent.required).includes(key);
      if (propertiesOf(schema).length > 0 && above.length < 2) return within(schema, path, required);
      const many = [schema.type].flat().includes('array');
      const one = many ? { description: schema.description, ...flatten(schema.items, root, 0) } : schema;
      if (many && propertiesOf(one).length > 0 && above.length === 0) return within(one, [key, FIRST], required);
      return [{ item, name: item.name, key, path, schema: one, many, required }];
    });
  }
  return within(flatten(root, root, 0), [], true);
}

/** Whether harvested values may go to an item: it only reads, and does not run what its arguments name. */
export function takesValues({ plan }: Survey, item: Item): boolean {
  const runs = (slot: Slot): boolean => slot.required && RUNS.test(wordsIn(slot.key)[0] ?? '');
  const slots = slotsOf(item);
  const passesOn = slots.some((slot) => typeOf(slot) === 'object' && /^(arg|param|input|payload)/i.test(slot.key));
  return item.readOnly && !isAbilityTool(plan, item) && !passesOn && !slots.some(runs);
}

/** Arguments with a slot set. A text becomes a number or a boolean where the slot takes one. */
export function fill(args: JsonObject, slot: Slot, ...values: unknown[]): JsonObject {
  const type = typeOf(slot);
  const typed = values.map((value) => {
    if (typeof value !== 'string') return value;
    return type === 'boolean' ? value === 'true' : type === 'integer' || type === 'number' ? Number(value) : value;
  });
  function set(holder: unknown, [key, ...rest]: readonly string[]): unknown {
    if (key === undefined) return slot.many ? typed : typed[0];
    if (key === FIRST) return [set(elements(holder)[0], rest)];
    return { ...(isObject(holder) && holder), [key]: set(dig(holder, key), rest) };
  }
  return set(args, slot.path) as JsonObject;
}

/** What a slot is set to, as text. */
export const valueAt = (args: JsonObject, { path }: Slot): string =>
  String(path.reduce((holder: unknown, key) => (key === FIRST ? holder : [dig(holder, key)].flat()[0]), args));

/** The least that a caller must send for an item, or what the config gives. */
export function plainArguments({ plan, usage }: Survey, item: Item | undefined, caller: Caller): JsonObject {
  if (!item || item.kind === 'resource') return {};
  const schema = schemaOf(item, caller);
  // A prompt's or template's usual arguments are one caller's own values.
  if (schema === inputSchemaOf(item.definition) && item.kind === 'tool') return usage(item).valid;
  return { ...validArguments(schema), ...(dig(plan.arguments, item.name) as JsonObject | undefined) };
}

/** The request that uses an item with some arguments. Without an item, it reads the URI among them. */
export function requestFor(survey: Survey, item: Item | undefined, args: JsonObject): McpRequest {
  if (!item) return requests.read(String(args.uri));
  if (item.kind === 'template') return requests.read(expansionsOf(item.name, args).at(-1) ?? '');
  return survey.usage(item).request(item.name, args);
}

/** Whether a caller lists the item of a slot. Anyone who may read resources may follow a link. */
export const reaches = (caller: Caller, { item }: Pick<Slot, 'item'>): boolean =>
  item ? caller.lists[item.kind].items.has(item.name) : caller.capabilities.resources !== undefined;

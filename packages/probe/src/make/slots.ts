import { dig, elements, type JsonObject, strings } from '../model/json.js';
import { propertiesOf } from './arguments.js';

/** The place in a tool's arguments where another tool's name, a query or a toolset would go. */
export interface Slot {
  /** The argument's name, in words. */
  key: string;
  /** The values that the schema allows there, if it names them. */
  choices: string[];
  /** The values that its description or its examples suggest. */
  examples: string[];
  /** Another argument chooses between tools and other things, and `fill` sets it. */
  switched: boolean;
  /** Another free text, with which a tool that runs others may search for them too. */
  query?: string;
  /** How the other tool's arguments go beside it, if they can. Only `object` is open to the rule on calls. */
  carries?: 'object' | 'nested';
  /** The arguments that fill the slot. */
  fill(name: string, input?: JsonObject): JsonObject;
}

export const spaced = (name: string): string => name.replace(/(?<=[a-z])(?=[A-Z])|[_./-]/g, ' ').toLowerCase();

const forms = (schema: unknown): unknown[] => [schema, ...elements(dig(schema, 'anyOf') ?? dig(schema, 'oneOf'))];
const takes = (schema: unknown, type: string): boolean =>
  forms(schema).some((form) => [dig(form, 'type')].flat().includes(type));
const choicesOf = (schema: unknown): string[] => strings(forms(schema).map((form) => dig(form, 'enum')));
const isText = (schema: unknown): boolean => takes(schema, 'string') || choicesOf(schema).length > 0;
const itemsOf = (schema: unknown): unknown =>
  forms(schema)
    .map((form) => dig(form, 'items'))
    .find(Boolean);

const EXAMPLES = /(?:such as|e\.g\.|for example|one of|like|[:(]|(?=["'`]))(.*)/i;
const PREFERRED = [/tool|operation|action|function/, /name|query|^q$|keyword|term|search|pattern/];

/** The likeliest slot of an input schema: a string, a list of strings, or the like within each element of a batch. */
export function slotOf(schema: unknown, nested = false): Slot | undefined {
  const properties = propertiesOf(schema);
  const required = elements(dig(schema, 'required'));
  const texts = properties.filter(([, it]) => isText(it) || isText(itemsOf(it)));
  const [key, form] =
    PREFERRED.map((words) => texts.find(([name]) => words.test(spaced(name)))).find(Boolean) ??
    texts.find(([name]) => required.includes(name)) ??
    texts[0] ??
    [];
  if (key === undefined) return nested ? undefined : batchSlot(properties);

  const others = properties.filter(([name]) => name !== key);
  const [open] = others.find(([, it]) => takes(it, 'object') && propertiesOf(it).length === 0) ?? [];
  const [encoded] = open
    ? []
    : (others.find(([name]) => /^(arg(ument)?s|param(eter)?s|input)\b/.test(spaced(name))) ?? []);
  const asText = others.some(([name, it]) => name === encoded && takes(it, 'string'));
  const beside = open ?? encoded;
  const switches = others.flatMap(([name, it]) =>
    choicesOf(it)
      .filter((choice) => /^tools?$/i.test(choice))
      .map((choice) => [name, choice]),
  );
  const [, listed = ''] = EXAMPLES.exec(String(dig(form, 'description') ?? '')) ?? [];
  return {
    key: spaced(key),
    choices: choicesOf(isText(form) ? form : itemsOf(form)),
    examples: [...strings(dig(form, 'examples')), ...(listed.match(/(?!(?:and|or)\b)\b\w[\w.-]*\w/g) ?? [])],
    query: texts.find(
      ([name, it]) => name !== key && name !== beside && takes(it, 'string') && choicesOf(it).length === 0,
    )?.[0],
    switched: switches.length > 0,
    carries: beside === undefined ? undefined : nested || asText ? 'nested' : 'object',
    fill: (name, input = {}) => ({
      ...Object.fromEntries(switches),
      [key]: isText(form) ? name : [name],
      ...(beside !== undefined && { [beside]: asText ? JSON.stringify(input) : input }),
    }),
  };
}

function batchSlot(properties: readonly [string, unknown][]): Slot | undefined {
  for (const [key, schema] of properties) {
    const slot = slotOf(itemsOf(schema), true);
    if (slot?.carries) return { ...slot, fill: (name, input) => ({ [key]: [slot.fill(name, input)] }) };
  }
  return undefined;
}

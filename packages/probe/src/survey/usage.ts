import { delivers } from '../judge/answer.js';
import { inputSchemaOf } from '../judge/disclosure.js';
import { invalidArguments, propertiesOf, validArguments } from '../make/arguments.js';
import { requests } from '../make/requests.js';
import { coveredBy, expand, expansionsOf, variablesOf, withoutQuery } from '../make/template.js';
import { remember } from '../model/collections.js';
import { dig, elements, type JsonObject } from '../model/json.js';
import type { CallLevel, Plan } from '../model/plan.js';
import type { Reply } from '../wire/connection.js';
import type { McpRequest } from '../wire/message.js';
import { needsTask } from '../wire/tasks.js';
import type { Catalogue } from './items.js';
import type { Caller, Item } from './model.js';
import { type Permit, permitFor } from './safety.js';

/** How to use an item: call it, get it, read it or execute it. */
export interface Usage extends Permit {
  valid: JsonObject;
  /** Arguments that break its schema. */
  invalid: JsonObject[];
  /** The name or URI that goes on the wire for the item, or for a decoy in its place. */
  subject(name?: string): string;
  /** The request for a subject. */
  request(subject: string, args?: JsonObject): McpRequest;
}

type Ask = (caller: Caller, request: McpRequest) => Promise<Reply>;

const MAX_COMPLETED = 50;

/** An ability that does not exist, for calls of the ability tools themselves. */
const NO_ABILITY = 'qzx/wkjv';

/** Some servers need every query variable and others reject a made-up value, so the owner shows which this one does. */
async function readableValues(ask: Ask, owner: Caller, template: string, values: JsonObject): Promise<JsonObject> {
  const [filled = '', bare] = expansionsOf(template, values);
  const reads = async (uri: string): Promise<boolean> => delivers(await ask(owner, requests.read(uri)));
  if (bare === undefined || (await reads(filled)) || !(await reads(bare))) return values;
  return withoutQuery(template, values);
}

/** Values that the server itself suggests for prompts' and templates' arguments. They beat made-up ones. */
export async function suggestedValues(items: Catalogue, ask: Ask): Promise<Map<Item, JsonObject>> {
  const suggested = new Map<Item, JsonObject>();
  const restricted = [...items.template.values(), ...items.prompt.values()].slice(0, MAX_COMPLETED);
  for (const item of restricted) {
    const [owner] = item.listers;
    if (!owner) continue;
    const prompt = item.kind === 'prompt';
    const names = prompt ? Object.keys(validArguments(inputSchemaOf(item.definition))) : variablesOf(item.name);
    const values: JsonObject = {};
    for (const name of owner.capabilities.completions ? names : []) {
      const reply = await ask(owner, requests.complete(prompt ? 'prompt' : 'resource', item.name, name));
      const [value] = elements(dig(reply.response, 'result', 'completion', 'values'));
      if (typeof value === 'string') values[name] = value;
    }
    suggested.set(item, prompt ? values : await readableValues(ask, owner, item.name, values));
  }
  return suggested;
}

/** Works out each item's usage once. */
export function usages(plan: Plan, items: Catalogue, known: Map<Item, JsonObject>): (item: Item) => Usage {
  const { abilities } = plan;
  const cache = new Map<CallLevel, Map<Item, Usage>>();

  function argumentsFor(item: Item, schema: unknown): JsonObject {
    const { kind, name } = item;
    const given = Object.hasOwn(plan.arguments, name) ? plan.arguments[name] : undefined;
    if (given) return kind === 'template' ? withoutQuery(name, given) : given;
    if (kind === 'tool' && name === abilities.getInfo) return { [abilities.nameArgument]: NO_ABILITY };
    if (kind === 'tool' && name === abilities.execute) {
      return { [abilities.nameArgument]: NO_ABILITY, [abilities.parametersArgument]: {} };
    }
    return { ...validArguments(schema), ...known.get(item) };
  }

  // A listed resource is known to exist, so it makes a better instance of its template than made-up values do.
  function instance(item: Item, values: JsonObject): (template: string) => string {
    const covers = coveredBy(item.name);
    const guessed = Object.keys(values).length === 0;
    const listed = guessed ? [...items.resource.keys()].find(covers) : undefined;
    const [head = ''] = item.name.split('{');
    return (template) => {
      const [own = ''] = template.split('{');
      const sameTail = template.slice(own.length) === item.name.slice(head.length);
      return listed && sameTail ? own + listed.slice(head.length) : expand(template, values);
    };
  }

  function usageOf(item: Item): Usage {
    const schema = inputSchemaOf(item.definition);
    const valid = argumentsFor(item, schema);
    const wire = item.kind === 'template' ? instance(item, valid) : (name: string): string => name;
    const request = (subject: string, args = valid): McpRequest => {
      if (item.kind === 'tool')
        return { ...requests.call(subject, args, schema), ...(needsTask(item.definition) && { task: true }) };
      if (item.kind === 'ability') return requests.execute(abilities, subject, args);
      return item.kind === 'prompt' ? requests.prompt(subject, args) : requests.read(subject);
    };
    const invalid = invalidArguments(schema);
    // A server may coerce a wrong value and run the item, so only one that is harmless gets one.
    const [typed] =
      propertiesOf(schema).find(([, it]) => /^(string|integer|number|boolean)$/.test(String(dig(it, 'type')))) ?? [];
    if (invalid.length === 0 && typed && item.readOnly && item.kind !== 'prompt')
      invalid.push({ ...valid, [typed]: { qzx: true } });
    // A prompt's arguments are all strings, so a wrong type fails in the protocol layer and an unknown name may not.
    if (item.kind === 'prompt' && propertiesOf(schema).length > 0) invalid.push({ ...valid, qzx: 'qzx' });
    return { valid, invalid, subject: (name = item.name) => wire(name), request, ...permitFor(plan, item) };
  }

  // By level, since the user may raise it once the lists are read.
  return (item) =>
    remember(
      remember(cache, plan.calls, () => new Map()),
      item,
      () => usageOf(item),
    );
}

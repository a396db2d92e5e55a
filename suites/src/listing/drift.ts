import {
  type Caller,
  dig,
  elements,
  groupBy,
  isObject,
  type JsonObject,
  type Kind,
  type Part,
  part,
  type Survey,
} from '@mcp-exposure/probe';
import { widenings } from './widening.js';

/** Each annotation with the value that promises more. WordPress has names of its own. */
const promises = {
  readOnlyHint: true,
  readonly: true,
  destructiveHint: false,
  destructive: false,
  idempotentHint: true,
  idempotent: true,
  openWorldHint: false,
};

const promptSchema = (given: unknown): JsonObject => {
  const all = elements(given).filter(isObject);
  return {
    properties: Object.fromEntries(all.map(({ name }) => [name, {}])),
    required: all.filter(({ required }) => required === true).map(({ name }) => name),
  };
};

/** How an item offers more, or promises less, than when the lock file recorded it. */
export function driftOf(locked: JsonObject, listed: JsonObject): string[] {
  const annotations = listed.annotations ?? dig(listed, 'meta', 'annotations');
  // What only reads destroys nothing, however often it runs.
  const moot = dig(annotations, 'readOnlyHint') === true ? /^(destructive|idempotent)/ : /^$/;
  const withdrawn = Object.entries(promises)
    .filter(([hint, promise]) => dig(locked.annotations, hint) === promise && dig(annotations, hint) !== promise)
    .filter(([hint]) => !moot.test(hint))
    .map(([hint, promise]) => `${hint} was ${promise}, and is ${dig(annotations, hint) ?? 'not set'}`);
  const output = listed.outputSchema ?? listed.output_schema;
  return [
    ...withdrawn,
    ...(locked.inputSchema
      ? widenings(locked.inputSchema, listed.inputSchema ?? listed.input_schema, 'parameter')
      : []),
    ...(locked.outputSchema && output ? widenings(locked.outputSchema, output, 'output field') : []),
    ...(locked.arguments ? widenings(promptSchema(locked.arguments), promptSchema(listed.arguments), 'argument') : []),
  ];
}

const LINES_SHOWN = 40;

function listedAs(survey: Survey, caller: Caller, kind: Kind, name: string): JsonObject | undefined {
  const listed = caller.lists[kind].items.get(name);
  if (kind !== 'ability' || !listed) return listed;
  // Only get-info gives an ability's schema. Without its answer there is nothing to compare.
  const described = survey.items.ability.get(name)?.definition;
  return described && ('input_schema' in described || 'inputSchema' in described) ? described : undefined;
}

/** One finding, with a line for each change, if a caller's items offer more than the lock file records. */
export function* drifted(survey: Survey, caller: Caller): Iterable<Part> {
  const own = survey.plan.lockedItems.filter(({ principal }) => principal === caller.name);
  const changes = [...groupBy(own, ({ kind, name }) => `${kind} ${name}`).values()].flatMap((records) => {
    const [{ kind, name }] = records;
    const listed = listedAs(survey, caller, kind, name);
    if (!listed) return [];
    // The eras may show one item differently, and the lock has a record of each.
    const [lines = []] = records
      .map(({ definition }) => driftOf(definition, listed))
      .sort((a, b) => a.length - b.length);
    return lines.map((line) => ({ name, line: `${name}: ${line}` }));
  });
  if (changes.length === 0) return;
  const more = changes.length - LINES_SHOWN;
  yield part.fail(caller, {
    severity: 'schema',
    cause: 'wider-than-locked',
    items: [...new Set(changes.map(({ name }) => name))],
    message: 'Items offer more, or promise less, than the lock file records.',
    story: [...changes.slice(0, LINES_SHOWN).map(({ line }) => line), ...(more > 0 ? [`and ${more} more`] : [])],
    exchanges: [],
  });
}

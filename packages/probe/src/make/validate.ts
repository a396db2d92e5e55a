import { createContext, Script } from 'node:vm';
import { Ajv } from 'ajv';
import { Ajv2020 } from 'ajv/dist/2020.js';
import formats from 'ajv-formats';
import { remember } from '../model/collections.js';
import { isObject, type JsonObject } from '../model/json.js';

const TIME_LIMIT_MS = 1000;
const SCHEMAS_KEPT = 500;
const SHORT = 4000;
const UNBOUNDED = /"(pattern|patternProperties|format|\$ref|\$dynamicRef|\$recursiveRef)":/;
const NAMED = /"\$(id|anchor|dynamicAnchor|recursiveAnchor)":/;

const OPTIONS = {
  strict: false,
  meta: false,
  validateSchema: false,
  logger: false,
  code: { optimize: false },
} as const;

const compiled = new Map<string, (value: unknown) => unknown>();
const compilers = new Map<boolean, Ajv>();
const sandbox = createContext();
const call = new Script('work()');

function compile({ $schema, $async, ...schema }: JsonObject, text: string): (value: unknown) => unknown {
  const older = /draft-0\d/.test(String($schema));
  const fresh = (): Ajv => formats.default(older ? new Ajv(OPTIONS) : new Ajv2020(OPTIONS));
  // Two tools may use one `$id` or anchor.
  return (NAMED.test(text) ? fresh() : remember(compilers, older, fresh)).compile(schema);
}

/** Many tools' schemas differ only in their descriptions. */
const undescribed = (key: string, value: unknown): unknown =>
  key === 'description' && typeof value === 'string' ? undefined : value;

/** Whether a value satisfies a server's schema. Undefined if the schema is broken, or takes too long to tell. */
export function satisfies(schema: unknown, value: unknown): boolean | undefined {
  if (!isObject(schema)) return schema !== false;
  if (compiled.size > SCHEMAS_KEPT) for (const kept of [compiled, compilers]) kept.clear();
  try {
    const text = JSON.stringify(schema, undescribed);
    const work = (): unknown => remember(compiled, text, () => compile(schema, text))(value);
    // A timeout costs a thread for each call.
    if (text.length < SHORT && !UNBOUNDED.test(text)) return work() === true;
    sandbox.work = work;
    // Only a script's timeout can stop a pattern that backtracks without end.
    return call.runInContext(sandbox, { timeout: TIME_LIMIT_MS }) === true;
  } catch {
    return undefined;
  }
}

import { createContext, Script } from 'node:vm';
import { Refusal } from '../protocol/errors.js';

const LIMIT_MS = 500;
/** A pattern can backtrack for hours on thirty characters, and unique items are compared pair by pair. */
const SLOW = /"(pattern|patternProperties|uniqueItems)":/;

const script = new Script('work()');
let context: { work?: () => unknown } | undefined;

/** Puts a time limit on a check against this schema, if it could hold up every other caller. */
export function bounded<Input, Output>(schema: string, check: (input: Input) => Output): (input: Input) => Output {
  if (!SLOW.test(schema)) return check;
  return (input) => {
    context ??= createContext();
    context.work = () => check(input);
    try {
      // No timer fires while a regular expression runs, but a script's timeout interrupts it.
      return script.runInContext(context, { timeout: LIMIT_MS });
    } catch (error) {
      if (Object(error).code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error;
      throw new Refusal('invalid_input', 'Invalid arguments: they take too long to check against the schema');
    } finally {
      context.work = undefined;
    }
  };
}

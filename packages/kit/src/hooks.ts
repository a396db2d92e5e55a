import type { Hooks } from '@mcp-exposure/probe';
import { z } from 'zod';
import type { Context } from './config/context.js';
import { messageOf, parseWith } from './config/problems.js';
import type { ExternalHook } from './config/types.js';
import { numeric } from './config/values.js';
import { redactText } from './credentials/redact.js';
import { liftUserinfo, lowerCaseNames } from './credentials/url.js';
import { withDeadline } from './deadline.js';
import { fetchWhole } from './fetch.js';
import { printable } from './reporters/printable.js';
import { runCommand } from './subprocess.js';

type Call = (input?: unknown) => unknown;

/** PHP encodes an empty map as `[]`. */
const map = <T extends z.ZodType>(each: T): z.ZodType<Record<string, z.output<T>>> =>
  z.preprocess((value) => (Array.isArray(value) && value.length === 0 ? {} : value), z.record(z.string(), each));

const held = z.array(z.enum(['server', 'other', 'empty']));

/** What the reading hooks must return. The others only act, and whatever they return is ignored. */
const outputs: Partial<Record<string, z.ZodType>> = {
  holder: z.object({ during: held, after: held }),
  contexts: z.array(z.object({ ability: z.string(), context: map(z.unknown()) })),
  // PHP's database drivers give a count as text.
  effects: map(numeric(z.int().nonnegative())),
  refusal: z.object({ code: z.union([z.string(), z.number().transform(String)]).nullable() }),
  target: z.object({ arguments: map(z.unknown()), altered: map(z.unknown()) }),
} satisfies Partial<Record<keyof Hooks, z.ZodType>>;

/** Turns each hook, of whatever form, into a function that ends in time and returns what its type says. */
export function resolveHooks(context: Context): Hooks {
  const entries = Object.entries(context.config.hooks ?? {}).filter(([, hook]) => hook !== undefined);
  return Object.fromEntries(
    entries.map(([name, hook]) => {
      const output = outputs[name];
      const call: Call =
        typeof hook === 'function'
          ? (input) => withDeadline(() => (hook as Call)(input), context.limits.requestMs)
          : external(name, hook, context);
      const checked: Call = async (input) => {
        try {
          const result = await call(input);
          return output && parseWith(output, result, ['output']);
        } catch (error) {
          const message = `The ${name} hook failed: ${messageOf(error)}`;
          // An aborted run has no report in which to say that a change could not be put back.
          if (context.signal?.aborted) process.emitWarning(printable(redactText(message, context.secrets)));
          throw new Error(message);
        }
      };
      return [name, checked];
    }),
  );
}

function external(name: string, hook: ExternalHook, context: Context): Call {
  const form = typeof hook === 'string' ? { url: hook } : 'length' in hook ? { command: hook } : hook;
  const send = 'url' in form ? poster(form, context) : launcher(form.command, context);
  return async (input = {}) => {
    const text = await send(JSON.stringify(input));
    try {
      return outputs[name] && JSON.parse(text);
    } catch {
      throw new Error(text.trim() ? 'its output is not JSON' : 'it gave no output');
    }
  };
}

function poster(
  { url, headers = {} }: { url: string; headers?: Record<string, string> },
  context: Context,
): (body: string) => Promise<string> {
  const { secrets } = context;
  secrets.url(url, 'hook');
  secrets.headers({ ...liftUserinfo(url).headers, ...headers }, 'hook');
  const sent = { 'content-type': 'application/json', ...lowerCaseNames(headers) };
  return async (body) => {
    const answer = await fetchWhole(url, { method: 'POST', headers: sent, body }, context);
    if (!answer.ok) throw new Error(`${url} answered HTTP ${answer.status}`);
    return answer.text();
  };
}

function launcher(
  command: readonly string[],
  { secrets, limits, directory }: Context,
): (body: string) => Promise<string> {
  secrets.command(command, 'hook');
  const options = { cwd: directory, timeoutMs: limits.requestMs, maxBytes: limits.answerBytes, quoteErrors: true };
  return (body) => runCommand(command, { ...options, input: `${body}\n` });
}

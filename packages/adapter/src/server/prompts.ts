import { decide } from '../filter/gates.js';
import { INVALID_PARAMS, Refusal, RpcError } from '../protocol/errors.js';
import { beginAsking } from './asking.js';
import { invoke } from './invoke.js';
import type { PromptEntry } from './registry/entries.js';
import { assertNotPaused, type Turn } from './turn.js';

/** The only way to a prompt, so a hidden one and a missing one get the same error from the same line. */
export async function findPrompt({ offer, caller }: Turn, name: string): Promise<PromptEntry> {
  const entry = offer.prompts.get(name);
  if (entry && (await decide(entry.item, caller)) === undefined) return entry;
  throw new RpcError(INVALID_PARAMS, `Prompt not found: ${name}`);
}

export async function getPrompt(turn: Turn): Promise<object> {
  const { name, arguments: given = {} } = turn.exchange.params;
  assertNotPaused(turn);
  const { definition } = await findPrompt(turn, name);

  const input: Record<string, string> = {};
  for (const [key, { required }] of Object.entries(definition.arguments ?? {})) {
    if (Object.hasOwn(given, key)) input[key] = given[key] as string;
    else if (required) throw new Refusal('invalid_input', `Prompt "${name}" needs the argument "${key}".`);
  }

  const asking = await beginAsking(turn, ['prompt', name, given]);
  const result = await invoke(turn, { kind: 'prompt', name, input }, asking, (context) =>
    definition.handler(input, context),
  );
  const messages = typeof result === 'string' ? [{ role: 'user', content: { type: 'text', text: result } }] : result;
  return { description: definition.description, messages };
}

import { Refusal } from '../protocol/errors.js';
import { beginAsking } from './asking.js';
import { invoke } from './invoke.js';
import type { PromptEntry } from './registry/entries.js';
import type { Turn } from './turn.js';

export async function getPrompt(turn: Turn): Promise<object> {
  const { name, arguments: given = {} } = turn.incoming.params;
  const { definition } = turn.entry as PromptEntry;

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

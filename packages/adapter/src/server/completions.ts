import { intercept } from './invoke.js';
import type { Completer } from './registry/definitions.js';
import type { PromptEntry, TemplateEntry } from './registry/entries.js';
import { permittedAmong } from './resources.js';
import type { Turn } from './turn.js';

interface CompleteParams {
  ref: { name?: string; uri: string };
  argument: { name: string; value: string };
  context?: { arguments?: Record<string, string> };
}

/** Gives every value. The filter drops those that lead to a hidden URI, and then cuts the rest to a hundred. */
export async function complete(turn: Turn): Promise<object> {
  const { ref, argument, context } = turn.incoming.params as unknown as CompleteParams;
  const completer = completerOf(turn, argument.name);
  const others = context?.arguments ?? {};
  const name = turn.entry?.item.kind === 'prompt' ? turn.entry.item.name : ref.uri;
  const values = await intercept(
    turn,
    { kind: 'completion', name, input: { ...others, [argument.name]: argument.value } },
    () => completer?.(argument.value, { ...turn.context, arguments: others }) ?? [],
  );
  return { completion: { values, total: values.length, hasMore: false } };
}

function completerOf({ entry, caller }: Turn, argument: string): Completer | undefined {
  if (entry?.item.kind === 'prompt') return (entry as PromptEntry).definition.arguments?.[argument]?.complete;
  const { template, definition } = entry as Partial<TemplateEntry>;
  const completer = template?.variables.includes(argument) ? definition?.complete?.[argument] : undefined;
  if (!template || !completer) return undefined;

  return async (typed, context) => {
    const values = await completer(typed, context);
    const uriOf = (value: string): string => template.expand({ ...context.arguments, [argument]: value });
    // A permission can judge only a whole URI.
    return uriOf('').includes('{') ? values : permittedAmong(caller, context, values, uriOf);
  };
}

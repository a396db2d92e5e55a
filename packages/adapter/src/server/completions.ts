import { decide } from '../filter/gates.js';
import { intercept } from './invoke.js';
import { findPrompt } from './prompts.js';
import type { Completer } from './registry/definitions.js';
import { findResource, mayServe, resourceNotFound } from './resources.js';
import { assertNotPaused, type Turn } from './turn.js';

const MAX_VALUES = 100;

interface CompleteParams {
  ref: { type: 'ref/prompt'; name: string } | { type: 'ref/resource'; uri: string };
  argument: { name: string; value: string };
  context?: { arguments?: Record<string, string> };
}

export async function complete(turn: Turn): Promise<object> {
  const { ref, argument, context } = turn.exchange.params as unknown as CompleteParams;
  assertNotPaused(turn);
  const name = ref.type === 'ref/prompt' ? ref.name : ref.uri;
  const completer = await (ref.type === 'ref/prompt' ? promptCompleter : templateCompleter)(turn, name, argument.name);

  const others = context?.arguments ?? {};
  const input = { ...others, [argument.name]: argument.value };
  const values = await intercept(
    turn,
    { kind: 'completion', name, input },
    () => completer?.(argument.value, { ...turn.context, arguments: others }) ?? [],
  );
  return {
    completion: { values: values.slice(0, MAX_VALUES), total: values.length, hasMore: values.length > MAX_VALUES },
  };
}

async function promptCompleter(turn: Turn, name: string, argument: string): Promise<Completer | undefined> {
  const entry = await findPrompt(turn, name);
  return entry.definition.arguments?.[argument]?.complete;
}

async function templateCompleter(turn: Turn, uri: string, variable: string): Promise<Completer | undefined> {
  const entry = turn.offer.templates.get(uri);
  if (!entry || (await decide(entry.item, turn.caller))) {
    if (await findResource(turn, uri)) return undefined;
    throw resourceNotFound(uri);
  }
  const completer = entry.template.variables.includes(variable) ? entry.definition.complete?.[variable] : undefined;
  if (!completer) return undefined;

  // A suggestion that leads to a denied URI would name it.
  return async (typed, context) => {
    const values = await completer(typed, context);
    const allowed = await Promise.all(
      values.map((value) => mayServe(turn, entry, entry.template.expand({ ...context.arguments, [variable]: value }))),
    );
    return values.filter((_, index) => allowed[index]);
  };
}

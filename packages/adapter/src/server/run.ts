import { confirm, propose } from '../filter/confirmation.js';
import { CONFIRM_TOKEN } from '../protocol/advertise.js';
import { Refusal } from '../protocol/errors.js';
import { beginAsking } from './asking.js';
import { invoke, targetOf } from './invoke.js';
import { refusalBy } from './permission.js';
import type { AbilityEntry } from './registry/entries.js';
import { type Returned, readReturned } from './results.js';
import { type Turn, tokensFor } from './turn.js';

type Arguments = Record<string, unknown>;

/** The steps after the gates: validation, permission, confirmation, interceptors, the ability, output validation. */
export async function runAbility(
  turn: Turn,
  entry: AbilityEntry,
  given: Arguments,
  kind: 'tool' | 'ability',
): Promise<Returned> {
  const { definition } = entry;
  const name = kind === 'tool' ? entry.item.name : entry.ability.name;
  const { [CONFIRM_TOKEN]: token, ...rest } = given;
  const sent = definition.confirm ? rest : given;

  // A copy, since a schema may hand its own input to a handler that changes it.
  const input = await validInput(entry, structuredClone(sent), name);
  await assertPermitted(turn, entry, input);

  const asking = await beginAsking(turn, [kind, name, given]);
  if (definition.confirm && !asking.resumed) {
    const preview = await confirmOrPreview(turn, entry, { sent, input, token });
    if (preview) {
      turn.decision.previewed = true;
      return { data: preview };
    }
  }

  const returned = readReturned(
    await invoke(turn, { kind, name, input }, asking, (context) => definition.handler(input, context)),
  );
  return returned.failure ? returned : { ...returned, data: await validOutput(entry, returned.data) };
}

/** Resolves to the preview, or to nothing once the call is confirmed. */
async function confirmOrPreview(
  turn: Turn,
  { definition: { confirm: describe }, ability }: AbilityEntry,
  { sent, input, token }: { sent: Arguments; input: Arguments; token: unknown },
): Promise<object | undefined> {
  const { state, log } = turn.runtime;
  const tokens = tokensFor(turn, 'confirm');
  const preview = typeof describe === 'function' ? () => describe(input, turn.context) : undefined;
  const proposal = { action: ability.name, arguments: sent, preview };
  // Models often fill an optional string with "" or null.
  const shown = token
    ? void (await confirm(tokens, proposal, token))
    : await propose(tokens, proposal, state.limits.tokenMs);

  const event = shown ? 'previewed' : 'confirmed';
  const target = targetOf(turn, input);
  log({
    level: 'info',
    event,
    message: `${turn.context.principal.id} ${event} ${ability.name}${target ? ` on #${target}` : ''}.`,
  });
  return shown;
}

export async function validInput(entry: AbilityEntry, given: Arguments, name: string): Promise<Arguments> {
  const checked = await entry.input.check(given);
  if (checked.problem === undefined) return checked.value as Arguments;
  throw new Refusal('invalid_input', `Ability "${name}" has invalid input: ${checked.problem}`);
}

async function validOutput({ output, ability }: AbilityEntry, data: unknown): Promise<unknown> {
  if (!output) return data;
  const checked = await output.check(data);
  if (checked.problem === undefined) return checked.value;
  throw new Error(`Ability "${ability.name}" broke its output schema: ${checked.problem}`);
}

async function assertPermitted(turn: Turn, { definition, ability }: AbilityEntry, input: Arguments): Promise<void> {
  if (!definition.permission) return;
  const refusal = await refusalBy(turn.caller, ability.name, () => definition.permission?.(input, turn.context));
  if (refusal) throw refusal;
}

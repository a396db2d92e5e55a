import {
  type Admission,
  assertArguments,
  assertMirroredArguments,
  CONFIRM_TOKEN,
  confirm,
  type Entry,
  fingerprint,
  type Link,
  mirroredArguments,
  propose,
} from '@mcp-exposure/adapter/filter';
import { headerValue } from '../upstream/headers.js';
import type { Json, Params } from '../upstream/transport.js';
import type { Relay } from './context.js';

/** Checks a call that the filter has let through, asks for confirmation where the config says so, and sends it. */
export async function callTool(
  relay: Relay,
  link: Link,
  modern: boolean,
  { caller, entry }: Admission,
  params: Params,
  send: (params: Params, mirrored?: Record<string, string>) => Promise<Json>,
): Promise<Json> {
  const { item, listed } = entry as Entry;
  const rules = relay.rulesOf(caller);
  const { inputSchema } = listed as { inputSchema: Json };
  const confirms = rules.confirms(item);
  const input = (params.arguments ?? (confirms ? {} : undefined)) as Json;
  const token = confirms ? input[CONFIRM_TOKEN] : undefined;
  // In place, since a copy would lose the digits of a long integer.
  if (token !== undefined) delete input[CONFIRM_TOKEN];

  const marks = modern ? mirroredArguments(inputSchema) : [];
  if (link.headers) assertMirroredArguments(link.headers, marks, input);
  assertArguments(inputSchema, rules.rightsOf(link.principal).argumentRules(item), input);
  const mirrored = marks.flatMap(({ header, path }) => {
    const value = path.reduce((parent, key) => Object(parent)[key], input);
    return value === undefined || typeof value === 'object' ? [] : [[header, headerValue(String(value))]];
  });
  const call = (): Promise<Json> => send({ ...params, arguments: input }, Object.fromEntries(mirrored));
  if (!confirms) return call();

  const { state } = relay.filter;
  const tokens = state.tokens(link.principal, 'confirmation');
  const proposal = { action: item.name, arguments: input };
  if (token === undefined) {
    const preview = await propose(tokens, proposal, state.limits.tokenMs);
    const content = [{ type: 'text', text: JSON.stringify(preview) }];
    return { ...(modern && { resultType: 'complete' }), content, structuredContent: preview };
  }
  // A call that stops to ask the client something comes again with its spent token, once for each question.
  const rounds = state.handles(link.principal, 'confirmed');
  const round = (requestState: unknown): string => fingerprint([proposal, token, requestState]);
  const next = params.inputResponses || params.requestState ? await rounds.find(round(params.requestState)) : undefined;
  await confirm(tokens, proposal, next?.token ?? token);
  const result = await call();
  if (result.resultType === 'input_required') {
    const again = (await propose(tokens, proposal, state.limits.tokenMs)) as Record<string, string>;
    await rounds.keep(round(result.requestState), { token: again[CONFIRM_TOKEN] as string }, state.limits.tokenMs);
  }
  return result;
}

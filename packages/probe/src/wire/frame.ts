import type { JsonObject } from '../model/json.js';
import type { Principal } from '../model/plan.js';
import type { Frame } from './channel.js';
import { claimedHeaders, clientCapabilities, type Guise, withQuery } from './guise.js';
import { compose, headersFor, type McpRequest } from './message.js';
import { TASKS } from './tasks.js';

/** What a connection has agreed with its server. */
export interface Terms {
  readonly guise: Guise;
  protocol: string;
  session?: string;
  /** Whether the server has the tasks extension, which each request must then declare. */
  offersTasks?: boolean;
}

export const isVerb = (method: string): method is 'GET' | 'DELETE' => method === 'GET' || method === 'DELETE';

function capabilitiesFor(guise: Guise, tasks: boolean | undefined): JsonObject {
  const capabilities = clientCapabilities(guise);
  return tasks ? { ...capabilities, extensions: { ...Object(capabilities.extensions), [TASKS]: {} } } : capabilities;
}

/** A request as it goes out with a principal's credentials, and as it goes on record. */
export async function frameFor(
  { protocol, session, offersTasks, ...terms }: Terms,
  { endpoint }: Principal,
  request: McpRequest,
  id: Frame['id'],
): Promise<{ frame: Omit<Frame, 'signal'>; sent: unknown }> {
  const { method, guise = terms.guise } = request;
  const as = 'url' in endpoint ? withQuery(endpoint, guise) : undefined;
  const claimed = as && guise.headers && (await claimedHeaders(as, guise));
  const headers = { ...claimed, ...headersFor(request, protocol, session) };
  if (isVerb(method)) return { frame: { text: '', headers, as, verb: method }, sent: undefined };

  const capabilities = capabilitiesFor(guise, offersTasks || request.task);
  const message = compose(request, protocol, id, { meta: guise.meta, capabilities });
  const text = request.write?.(message) ?? JSON.stringify(message);
  const frame = { text, id, headers, as, subscription: method === 'subscriptions/listen' };
  return { frame, sent: request.write ? text : message };
}

import {
  type Admission,
  type Audience,
  assertArguments,
  INVALID_PARAMS,
  type Link,
  METHODS,
  notFound,
  ownsTask,
  RpcError,
  schemaOfPrompt,
} from '@mcp-exposure/adapter/filter';
import type { Listener } from '../upstream/exchange.js';
import { UpstreamFailure } from '../upstream/failures.js';
import type { Json, Message, Params } from '../upstream/transport.js';
import { type Reword, rewordLog } from '../upstream/wording.js';
import { callTool } from './calls.js';
import type { Line, Relay } from './context.js';
import { audienceOf, deliveryTo } from './listener.js';
import { outgoing } from './outgoing.js';
import { listen } from './streams.js';

/** An error with one of these codes is about the request or the server, and says nothing about a URI. */
const NOT_ABOUT_THE_URI = /^-32(60[013]|02[0-2]|042)$/;

const refusesUri = (error: unknown): boolean =>
  error instanceof UpstreamFailure
    ? error.forbids
    : error instanceof RpcError && !NOT_ABOUT_THE_URI.test(`${error.code}`);

export interface Forwarding {
  /** Hears that the upstream is about to see the request. */
  onSend(): void;
  /** What takes concealed names out of the upstream's words to this caller. */
  rewording(): Promise<Reword>;
}

/** Sends a request that the filter has let through. */
export async function forward(
  relay: Relay,
  link: Link,
  line: Line,
  { id, method = '', params: given }: Message,
  admission: Admission,
  { onSend, rewording }: Forwarding,
): Promise<Json> {
  const { connection, envelope } = line;
  const { session, signal } = link;
  const params = outgoing(method, given, relay.current().config.upstream.forward?.meta, envelope);

  async function send(sent: Params = params, mirrored?: Record<string, string>): Promise<Json> {
    let audience: Audience | undefined;
    const delivery = deliveryTo(relay, link, () => (audience ??= audienceOf(relay, link, envelope)), true);
    const listener: Listener = async (message, reply) => {
      const log = message.method === 'notifications/message' && message.params;
      return delivery.listener(log ? { ...message, params: rewordLog(log, await rewording()) } : message, reply);
    };
    onSend();
    try {
      const call = (): Promise<Json> =>
        connection.request({ id, method, params: sent }, { signal, listener, mirrored });
      return await (METHODS.get(method)?.runs ? relay.activity.during(link.principal.id, call) : call());
    } finally {
      delivery.close();
    }
  }

  /** Under a template, "not yours" and "no such thing" would tell a caller what exists. */
  function asMissing(error: unknown): never {
    if (!admission.entry?.template || !refusesUri(error)) throw error;
    admission.decision.reason = 'refused_upstream';
    throw notFound({ kind: 'resource', name: admission.decision.name ?? '' }, envelope !== undefined);
  }

  switch (method) {
    case 'tools/call':
      return callTool(relay, link, envelope !== undefined, admission, params, send);
    case 'prompts/get':
      assertArguments(schemaOfPrompt(admission.entry?.listed as Json), [], params.arguments ?? undefined);
      return send();
    case 'resources/read':
      return send().catch(asMissing);
    case 'subscriptions/listen': {
      const wanted = params.notifications as Json;
      if (wanted.taskIds !== undefined) {
        const asked = [wanted.taskIds].flat().slice(0, relay.filter.state.limits.subscriptions);
        const owned = await Promise.all(asked.map((task) => ownsTask(admission.caller, task)));
        wanted.taskIds = asked.filter((_, index) => owned[index]);
      }
      onSend();
      return listen(relay, link, line, { id, method, params });
    }
    // The session remembers these three, for a child that has to be started again.
    case 'resources/subscribe':
      await session?.subscribe(String(params.uri));
      return send().catch(async (error: unknown) => {
        await session?.unsubscribe(String(params.uri));
        return asMissing(error);
      });
    case 'resources/unsubscribe':
      await session?.unsubscribe(String(params.uri));
      return send();
    case 'logging/setLevel': {
      if (!/^[a-z]{1,9}$/.test(String(params.level)))
        throw new RpcError(INVALID_PARAMS, 'Invalid params: no such level');
      const result = await send();
      if (session?.extra) await session.setExtra({ ...session.extra, logLevel: String(params.level) });
      return result;
    }
    default:
      return send();
  }
}

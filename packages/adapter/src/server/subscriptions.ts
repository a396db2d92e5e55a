import { INVALID_REQUEST, RpcError } from '../protocol/errors.js';
import type { Params } from '../protocol/message.js';
import type { Link } from '../state/service.js';
import type { Session } from '../state/sessions.js';
import { tooManySubscriptions } from '../state/streams.js';
import { ALL_SURFACES } from './announcer.js';
import { findResource, resourceNotFound } from './resources.js';
import type { Runtime } from './runtime.js';
import type { Turn } from './turn.js';
import { watch } from './watch.js';

export function sessionOf({ exchange }: Turn): Session {
  if (exchange.session) return exchange.session;
  throw new RpcError(INVALID_REQUEST, 'This method needs a session. Send the Mcp-Session-Id that initialize returned.');
}

export async function subscribe(turn: Turn): Promise<object> {
  const { uri } = turn.exchange.params;
  const session = sessionOf(turn);
  if (!(await findResource(turn, uri))) throw resourceNotFound(uri);
  await session.subscribe(uri);
  return {};
}

export async function unsubscribe(turn: Turn): Promise<object> {
  await sessionOf(turn).unsubscribe(turn.exchange.params.uri);
  return {};
}

/** The stream of a session, up to protocol 2025-11-25. */
export function watchSession(runtime: Runtime, link: Link & { session: Session }, onReady: () => void): Promise<void> {
  const { session } = link;
  const exchange = { ...link, id: '', params: {} as Params, modern: false, peer: session.peer };
  return watch(runtime, exchange, { surfaces: ALL_SURFACES, uris: session.subscriptions, onReady });
}

/** The stream of protocol 2026-07-28. Its acknowledgement leaves out hidden and missing resources alike. */
export async function listen(turn: Turn): Promise<object> {
  const { exchange, runtime } = turn;
  const wanted = exchange.params.notifications as { resourceSubscriptions?: string[] } & Record<string, unknown>;
  const asked = [...new Set(wanted.resourceSubscriptions)];
  if (asked.length > runtime.state.limits.subscriptions) throw tooManySubscriptions(runtime.state.limits.subscriptions);

  const found = await Promise.all(asked.map((uri) => findResource(turn, uri)));
  const uris = asked.filter((_, index) => found[index]);
  const surfaces = ALL_SURFACES.filter((surface) => wanted[`${surface}ListChanged`] === true);
  const notifications = {
    ...Object.fromEntries(surfaces.map((surface) => [`${surface}ListChanged`, true])),
    ...(uris.length > 0 && { resourceSubscriptions: uris }),
  };
  const _meta = { 'io.modelcontextprotocol/subscriptionId': exchange.id };
  const acknowledge = (): void =>
    exchange.send({ method: 'notifications/subscriptions/acknowledged', params: { notifications, _meta } });

  if (surfaces.length + uris.length === 0) acknowledge();
  else
    await watch(
      runtime,
      exchange,
      { surfaces, uris: async () => uris, meta: _meta, onReady: acknowledge },
      uris.length,
    );
  return { _meta };
}

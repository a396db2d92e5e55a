import { LIST_CHANGES } from '../filter/audience.js';
import { INVALID_REQUEST, RpcError } from '../protocol/errors.js';
import type { Params } from '../protocol/message.js';
import type { Link } from '../state/service.js';
import type { Session } from '../state/sessions.js';
import { assertReadable, permittedAmong } from './resources.js';
import type { Runtime } from './runtime.js';
import type { Turn } from './turn.js';
import { watch } from './watch.js';

export function sessionOf({ incoming }: Pick<Turn, 'incoming'>): Session {
  if (incoming.session) return incoming.session;
  throw new RpcError(INVALID_REQUEST, 'This method needs a session. Send the Mcp-Session-Id that initialize returned.');
}

export async function subscribe(turn: Turn): Promise<object> {
  await assertReadable(turn);
  await sessionOf(turn).subscribe(turn.incoming.params.uri);
  return {};
}

export async function unsubscribe(turn: Turn): Promise<object> {
  await sessionOf(turn).unsubscribe(turn.incoming.params.uri);
  return {};
}

/** The stream of a session, up to protocol 2025-11-25. */
export function watchSession(runtime: Runtime, link: Link & { session: Session }, onReady: () => void): Promise<void> {
  const { session } = link;
  const incoming = { ...link, id: '', params: {} as Params, modern: false, peer: session.peer };
  return watch(runtime, incoming, { lists: LIST_CHANGES, uris: session.subscriptions, onReady });
}

/** The stream of protocol 2026-07-28. Its acknowledgement leaves out hidden and missing resources alike. */
export async function listen(turn: Turn): Promise<object> {
  const { incoming, runtime, caller, context } = turn;
  const wanted = incoming.params.notifications as { resourceSubscriptions?: string[] } & Record<string, unknown>;
  const uris = await permittedAmong(caller, context, wanted.resourceSubscriptions ?? [], (uri) => uri);
  const flags = ['tools', 'prompts', 'resources'].filter((list) => wanted[`${list}ListChanged`] === true);
  const lists = flags.map((list) => `notifications/${list}/list_changed`);
  const notifications = {
    ...Object.fromEntries(flags.map((list) => [`${list}ListChanged`, true])),
    ...(uris.length > 0 && { resourceSubscriptions: uris }),
  };
  const _meta = { 'io.modelcontextprotocol/subscriptionId': incoming.id };
  const onReady = (): void =>
    incoming.send({ method: 'notifications/subscriptions/acknowledged', params: { notifications, _meta } });

  if (lists.length + uris.length === 0) onReady();
  else await watch(runtime, incoming, { lists, uris: async () => uris, meta: _meta, onReady }, uris.length);
  return { _meta };
}

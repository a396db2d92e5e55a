import { setTimeout as sleep } from 'node:timers/promises';
import { type Audience, LIST_CHANGES, type Link, type Session, StatusError } from '@mcp-exposure/adapter/filter';
import { type Json, META, type Message } from '../upstream/transport.js';
import { connect, type Line, type Relay } from './context.js';
import { audienceOf, type Delivery, deliveryTo } from './listener.js';

const RETRY_MS = 250;
const MAX_RETRY_MS = 30_000;

interface Stream {
  envelope?: Json;
  /** The `list_changed` methods that the client wants, and what to send with them. */
  changes: string[];
  params?: object;
  uris?: string[];
}

/** Runs a stream that stays open: it is counted, it hears of the gateway's own changes, and it ends with its credential. */
async function attend<T>(
  relay: Relay,
  link: Link,
  { envelope, changes, params, uris }: Stream,
  run: (delivery: Delivery, signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const { streams, events, limits } = relay.filter.state;
  const controller = new AbortController();
  const end = (): void => controller.abort();
  const audience: Audience = audienceOf(relay, link, envelope);
  const delivery = deliveryTo(relay, link, () => audience, false, uris);

  async function review(): Promise<void> {
    const principal = await link.reauthenticate();
    if (principal?.id !== link.principal.id || (link.session && !(await link.session.subscriptions()))) end();
  }
  async function announce(): Promise<void> {
    await review();
    for (const method of await audience.changedLists(changes)) link.send({ method, params });
  }

  const release = streams.admit(link.principal, end, uris?.length);
  const reviews = setInterval(() => review().catch(() => undefined), limits.sessionMs / 60).unref();
  link.signal.addEventListener('abort', () => controller.abort(link.signal.reason));
  if (link.signal.aborted) end();
  let stop: (() => void) | undefined;
  try {
    stop = await events.listen((event) => {
      if (event.type === 'policy') announce().catch(() => undefined);
      if (event.type === 'hang-up' && event.session === link.session?.id) end();
    });
    // The lists as they are now. Only a refusal keeps the stream from opening, and over stdio nothing does.
    await audience.changedLists(changes).catch((error: unknown) => {
      if (error instanceof StatusError && error.status < 500 && link.headers) throw error;
    });
    return await run(delivery, controller.signal);
  } finally {
    release();
    clearInterval(reviews);
    stop?.();
    delivery.close();
  }
}

/** A session's stream outlasts the upstream's, which is opened again whenever it ends. */
export function watch(relay: Relay, link: Link & { session: Session }, onReady: () => void): Promise<void> {
  const { capabilities = '{}' } = link.session.extra ?? {};
  const changes = LIST_CHANGES.filter((method) => JSON.parse(capabilities)[method.split('/')[1] as string]);
  return attend(relay, link, { changes }, async ({ listener }, signal) => {
    for (let wait = RETRY_MS; !signal.aborted; wait = Math.min(2 * wait, MAX_RETRY_MS)) {
      const since = performance.now();
      try {
        if ((await connect(relay, link).connection.feed.listen(listener, signal, onReady)) === 'replaced') return;
      } catch (error) {
        if (link.headers && error instanceof StatusError && [401, 403, 404].includes(error.status)) throw error;
      }
      onReady();
      if (performance.now() - since > MAX_RETRY_MS) wait = RETRY_MS;
      await sleep(wait, undefined, { signal }).catch(() => undefined);
    }
  });
}

/** `subscriptions/listen`, whose URIs the filter has judged. */
export function listen(relay: Relay, link: Link, { connection, envelope }: Line, request: Message): Promise<Json> {
  const wanted: Json = Object(request.params?.notifications);
  const flagOf = (method: string): string => `${method.split('/')[1]}ListChanged`;
  const changes = LIST_CHANGES.filter((method) => wanted[flagOf(method)] === true);
  const _meta = { [`${META}subscriptionId`]: request.id };
  const uris = (wanted.resourceSubscriptions ?? []) as string[];
  // The gateway announces its own changes, whether or not the upstream has any.
  const own = relay.current().rules.hides ? Object.fromEntries(changes.map((method) => [flagOf(method), true])) : {};

  return attend(relay, link, { envelope, changes, params: { _meta }, uris }, (delivery, signal) =>
    connection
      .request(request, {
        signal,
        listener(message, reply) {
          if (message.method !== 'notifications/subscriptions/acknowledged') return delivery.listener(message, reply);
          const notifications = { ...Object(message.params?.notifications), ...own };
          return delivery.listener({ ...message, params: { notifications, _meta } }, reply);
        },
      })
      .catch((error: unknown) => (signal.aborted ? { resultType: 'complete', _meta } : Promise.reject(error))),
  );
}

import { METHOD_NOT_FOUND, NOTIFICATIONS, RpcError, type Session, StatusError } from '@mcp-exposure/adapter/filter';
import { type Asker, createExchanges, type Listener } from './exchange.js';
import { createFeed, type Feed } from './feed.js';
import { httpTransport } from './http.js';
import { createLists, type Lists } from './lists.js';
import type { Handshake, Opening, Surroundings } from './opening.js';
import type { Route } from './route.js';
import type { Json, Message, Params, Transport } from './transport.js';

/** One session, or one caller without any, as the upstream knows it. */
export interface Connection {
  route: Route;
  lists: Lists;
  feed: Feed;
  usedAt: number;
  /** The caller's session as it was last read, whose subscriptions a new child is given. */
  session?: Session;
  initialize(params: Params, key: string): Promise<{ result: Json; handshake: Handshake }>;
  request(request: Message, asker?: Asker): Promise<Json>;
  notify(message: Message): Promise<void>;
  busy(): boolean;
  /** Ends its streams and its child. With `forGood`, it ends the upstream's session too. */
  close(forGood?: boolean): Promise<void>;
}

const ALL_CHANGES = { toolsListChanged: true, promptsListChanged: true, resourcesListChanged: true };

export function openConnection({ network, pool, limits, replicated }: Surroundings, opening: Opening): Connection {
  const { route, owner, meta } = opening;
  const exchanges = createExchanges(limits.timeoutSeconds);
  let { handshake } = opening;
  let capabilities: Record<string, Json | undefined> | undefined = handshake && JSON.parse(handshake.capabilities);
  let current = route.url
    ? httpTransport(route, network, { session: handshake?.session, version: handshake?.version ?? opening.version })
    : undefined;
  let starting: Promise<Transport> | undefined;
  let running = 0;

  async function greet(transport: Transport, params: Params): Promise<Json> {
    const result = await exchanges.request(transport, { method: 'initialize', params });
    transport.version = String(result.protocolVersion).replace(/[^\w.-]/g, '');
    // A child speaks when it likes, and may do so as soon as it is told to go ahead.
    if (route.command) feed.hold();
    // The gateway needs the lists before the client has sent this.
    await exchanges.send(transport, { method: 'notifications/initialized' });
    return result;
  }

  /** A new child, or a new session for one that the upstream has lost, is told all that the last one was. */
  async function start(): Promise<Transport> {
    const holder = { owner, usedAt: () => connection.usedAt, listening: () => running > 0 || feed.listening() };
    const transport = route.url ? httpTransport(route, network, {}) : await pool.start(route, holder);
    current = transport;
    lists.forget();
    if (!handshake) return transport;
    await greet(transport, JSON.parse(handshake.hello)).catch(async (error: unknown) => {
      await transport.end();
      throw error;
    });
    const level = connection.session?.extra?.logLevel;
    const uris = (await connection.session?.subscriptions()) ?? [];
    const requests = [
      ...(level ? [{ method: 'logging/setLevel', params: { level } }] : []),
      ...uris.map((uri) => ({ method: 'resources/subscribe', params: { uri } })),
    ];
    await Promise.allSettled(requests.map((request) => exchanges.request(transport, request)));
    return transport;
  }

  async function using<T>(work: (transport: Transport) => Promise<T>): Promise<T> {
    running += 1;
    try {
      if (!starting && (!current || current.gone)) starting = start().finally(() => (starting = undefined));
      return await work((starting ? await starting : current) as Transport);
    } finally {
      running -= 1;
      connection.usedAt = performance.now();
    }
  }

  const noting =
    (listener?: Listener): Listener =>
    (message, reply) => {
      lists.forget(NOTIFICATIONS.get(message.method ?? '')?.changes ?? []);
      return listener?.(message, reply);
    };

  async function openFeed(listener: Listener, signal: AbortSignal, onOpen: () => void): Promise<boolean> {
    const transport = current && !current.gone ? current : await using(async (started) => started);
    if (!meta) return exchanges.stream(transport, noting(listener), signal, onOpen);
    const listen = { method: 'subscriptions/listen', params: { notifications: ALL_CHANGES, _meta: meta } };
    return exchanges.request(transport, listen, { signal, listener: noting(), background: true }).then(
      () => true,
      (error: unknown) => error instanceof StatusError && error.status > 400,
    );
  }

  const feed = createFeed(openFeed, () => meta || lists.forget());
  const lists = createLists(async (method, params) => {
    const [surface = ''] = method.split('/');
    // A server that has declared no prompts may answer for them in any way, or not at all.
    if (capabilities && !capabilities[surface] && /^(prompts|resources)$/.test(surface)) {
      throw new RpcError(METHOD_NOT_FOUND, 'Method not found');
    }
    const page = await using((transport) => exchanges.request(transport, { method, params }));
    // A session has one stream, and with several gateways the client may ask another for it.
    const announces = !replicated && capabilities?.[surface]?.listChanged;
    if (meta || (route.url && announces)) feed.hold(limits.listSeconds * 1000);
    return page;
  }, limits.listSeconds * 1000);

  const connection: Connection = {
    route,
    lists,
    feed,
    usedAt: performance.now(),
    initialize: (params, key) =>
      using(async (transport) => {
        const result = await greet(transport, params);
        capabilities = Object(result.capabilities);
        const { version = '', session } = transport;
        const [hello, declared] = [params, capabilities].map((value) => JSON.stringify(value)) as [string, string];
        handshake = { key, hello, capabilities: declared, version, session };
        return { result, handshake };
      }),
    request: (request, asker) =>
      using((transport) => exchanges.request(transport, request, { ...asker, listener: noting(asker?.listener) })),
    notify: (message) => using((transport) => exchanges.send(transport, message)),
    busy: () => running > 0 || feed.listening(),
    async close(forGood = false) {
      feed.close();
      if (forGood || route.command) await current?.end();
    },
  };
  return connection;
}

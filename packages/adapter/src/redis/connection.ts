import type { RedisClientOptions } from 'redis';
import * as redis from 'redis';
import { within } from '../deadline.js';

export type Client = ReturnType<typeof redis.createClient>;

export interface ConnectionOptions extends Pick<RedisClientOptions, 'url' | 'socket'> {
  /** Subscribes. It gets a client of its own, since under RESP2 a subscriber can do nothing else. */
  listen(subscriber: Client): Promise<unknown>;
  onReconnect(): void;
}

export interface Connection {
  /** Throws while there is none, so that nothing is queued. */
  client(): Client;
  close(): void;
}

const PING_MS = 2000;
const MAX_MISSED_PINGS = 3;
const CONNECT_MS = 10_000;

/**
 * Connects, and replaces the clients when either fails or stops answering pings. Their own idle timer would not do,
 * since every write resets it.
 *
 * @throws If the first attempt fails.
 */
export async function keepConnected({ url, socket, listen, onReconnect }: ConnectionOptions): Promise<Connection> {
  let current: Client | undefined;
  let drop = (): void => undefined;
  let retry: NodeJS.Timeout | undefined;
  let closed = false;

  async function connect(): Promise<void> {
    const options = {
      url,
      socket: {
        ...socket,
        reconnectStrategy: (_: number, cause?: Error) => cause ?? new Error('The connection failed'),
      },
    };
    const clients = [redis.createClient(options), redis.createClient(options)] as [Client, Client];
    let pings: NodeJS.Timeout | undefined;
    let missed = 0;

    drop = () => {
      current = undefined;
      clearInterval(pings);
      for (const client of clients) destroy(client);
    };
    function lose(): void {
      if (current !== clients[0]) return;
      drop();
      reconnect(0);
    }
    for (const client of clients) client.on('error', lose);

    try {
      await within(
        CONNECT_MS,
        Promise.all([clients[0].connect(), clients[1].connect().then(() => listen(clients[1]))]),
      );
      if (closed || !clients.every((client) => client.isOpen)) throw new Error('The connection was closed');
    } catch (error) {
      drop();
      throw error;
    }
    current = clients[0];
    pings = setInterval(() => {
      if (++missed > MAX_MISSED_PINGS) return lose();
      // An error is an answer too.
      void Promise.allSettled(clients.map((client) => client.ping())).then(() => (missed = 0));
    }, PING_MS);
  }

  function reconnect(failures: number): void {
    if (closed) return;
    retry = setTimeout(
      () => connect().then(onReconnect, () => reconnect(failures + 1)),
      Math.min(50 * 2 ** failures, 1000),
    );
  }

  await connect();
  return {
    client() {
      if (!current) throw new Error('The connection to Redis is lost.');
      return current;
    },
    close() {
      closed = true;
      clearTimeout(retry);
      drop();
    },
  };
}

function destroy(client: Client): void {
  if (!client.isOpen) return;
  // redis 4 calls it `disconnect`.
  if (client.destroy) client.destroy();
  else client.disconnect().catch(() => undefined);
}

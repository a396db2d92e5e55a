import { type Connection, openConnection } from './connection.js';
import type { Opening, Surroundings } from './opening.js';

/** The connections of one gateway, bounded in number and in age. Only a child's state is lost with one. */
export interface Connections {
  /** The connection under this key. One whose route has since changed is replaced. */
  get(key: string, opening: Opening): Connection;
  drop(key: string, forGood?: boolean): Promise<void>;
  close(forGood: boolean): Promise<void>;
}

const SWEEP_MS = 5000;

export function createConnections(surroundings: Surroundings): Connections {
  const { limits } = surroundings;
  /** From the one that was used longest ago. */
  const open = new Map<string, Connection>();
  /** Replaced, but still answering. */
  const retired = new Set<Connection>();

  async function drop(key: string, forGood?: boolean): Promise<void> {
    const connection = open.get(key);
    open.delete(key);
    await connection?.close(forGood);
  }

  const sweeper = setInterval(
    () => {
      const since = performance.now() - limits.idleSeconds * 1000;
      for (const [key, connection] of open) {
        connection.lists.prune();
        if (connection.usedAt < since && !connection.busy()) void drop(key);
      }
      for (const connection of retired) if (!connection.busy() && retired.delete(connection)) void connection.close();
    },
    Math.min(SWEEP_MS, limits.idleSeconds * 250),
  ).unref();

  return {
    get(key, opening) {
      let connection = open.get(key);
      open.delete(key);
      if (connection && connection.route.key !== opening.route.key) {
        connection.feed.close();
        retired.add(connection);
        connection = undefined;
      }
      for (const [oldest, one] of open) {
        if (open.size < limits.connections) break;
        if (!one.busy()) void drop(oldest);
      }
      connection ??= openConnection(surroundings, opening);
      connection.usedAt = performance.now();
      open.set(key, connection);
      return connection;
    },
    drop,
    async close(forGood) {
      clearInterval(sweeper);
      await Promise.all([...open.values(), ...retired].map((connection) => connection.close(forGood)));
      open.clear();
      await surroundings.pool.close();
    },
  };
}

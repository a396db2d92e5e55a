import { AsyncLocalStorage } from 'node:async_hooks';
import type { Server } from './server.js';

/** Timers inherit the store of the call that set them. Emptying a cell takes the server away from them all. */
interface Cell {
  server: Server | undefined;
  readonly signal: AbortSignal;
}

const storage = new AsyncLocalStorage<Cell>();

/**
 * The server whose request is being handled. It is `undefined` outside one, and from the moment that the request
 * succeeds, fails, is cancelled or loses its connection, also to a timer that the request left behind.
 */
export function currentServer(): Server | undefined {
  const cell = storage.getStore();
  return cell?.signal.aborted ? undefined : cell?.server;
}

export async function holding<T>(server: Server, signal: AbortSignal, work: () => Promise<T>): Promise<T> {
  const cell: Cell = { server, signal };
  try {
    return await storage.run(cell, work);
  } finally {
    cell.server = undefined;
  }
}

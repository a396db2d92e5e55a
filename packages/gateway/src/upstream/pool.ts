import type { Log } from '@mcp-exposure/adapter/filter';
import type { GatewayLimits } from '../config/types.js';
import { type Child, startChild } from './child.js';
import { noRoom } from './failures.js';
import type { Route } from './route.js';

/** Who a child is for. */
export interface Holder {
  owner: string;
  /** When it last sent anything, by `performance.now`. */
  usedAt(): number;
  /** A client waits for its notifications. */
  listening(): boolean;
}

/** The children of one gateway. */
export interface Pool {
  /** Makes room by ending an idle child of this caller's, or else of whoever has most. */
  start(route: Route, holder: Holder): Promise<Child>;
  close(): Promise<void>;
}

export function createPool(limits: Required<GatewayLimits>, log: Log): Pool {
  const children = new Map<Child, Holder>();
  const childrenOf = (owner: string): Child[] =>
    [...children].filter(([, holder]) => holder.owner === owner).map(([child]) => child);
  let closed = false;

  function leastMissed(among: Child[]): Child | undefined {
    const ranked = among.flatMap((child) => {
      const { owner, usedAt, listening } = children.get(child) as Holder;
      const idle = child.gone || !(child.busy() || listening());
      return idle ? [{ child, held: childrenOf(owner).length, usedAt: usedAt() }] : [];
    });
    return ranked.sort((a, b) => +b.child.gone - +a.child.gone || b.held - a.held || a.usedAt - b.usedAt)[0]?.child;
  }

  return {
    async start(route, holder) {
      for (;;) {
        if (closed) throw noRoom('The gateway is stopping.');
        const own = childrenOf(holder.owner);
        const limit = own.length >= limits.childrenPerCaller ? 'childrenPerCaller' : 'children';
        const rivals = limit === 'children' ? [...children.keys()] : own;
        if (rivals.length < limits[limit]) break;
        const spare = leastMissed(rivals);
        if (!spare) throw noRoom(`limits.${limit} is ${limits[limit]}.`);
        await spare.end();
        children.delete(spare);
      }
      const child = startChild(route, log);
      children.set(child, holder);
      void child.exited.then(() => children.delete(child));
      return child;
    },
    async close() {
      closed = true;
      await Promise.all([...children.keys()].map((child) => child.end()));
    },
  };
}

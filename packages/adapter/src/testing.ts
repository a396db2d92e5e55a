/**
 * The hooks through which the conformance kit's checks reach inside a server. They can pause it and change its
 * policy, so use this entry point in tests and staging only. Nothing mounts it for you.
 *
 * @module
 */
import { AsyncResource } from 'node:async_hooks';
import { setImmediate } from 'node:timers/promises';
import { refusalCodeOf } from './http/status.js';
import type { Interceptor } from './server/context.js';
import { defineServer, runtimeOf } from './server/define.js';
import type { ExposureFilter } from './server/exposure.js';
import { currentServer } from './server/holder.js';
import type { ServerOptions } from './server/options.js';
import type { Server } from './server/server.js';
import { observers } from './server/service.js';
import { memoryStore } from './state/memory.js';
import { createHookHandler, type HookHandler } from './testing/handler.js';

export type { HookHandler };

/** What the holder held: the server that took the request, another one, or nothing. */
export type Held = 'server' | 'other' | 'empty';

/** Pass this as `hooks` in the kit's config. Each applies to every server that the rig defined. */
export interface TestHooks {
  /** Switches a tool off for everyone. `hidden: false` puts its switch back. */
  policy(input: { tool: string; hidden: boolean }): Promise<void>;
  /** Pauses or resumes. */
  pause(input: { paused: boolean }): Promise<void>;
  /** Makes every visibility rule and exposure filter in this process throw, or work again. */
  outage(input: { failing: boolean }): Promise<void>;
  /** Announces that a resource changed. */
  touch(input: { uri: string }): Promise<void>;
  /** What the holder held in each call, and what a timer left by each finished call would see now. Forgets them. */
  holder(): Promise<{ during: Held[]; after: Held[] }>;
  /** The contexts that the exposure filters were given. Forgets them. */
  contexts(): Promise<{ ability: string; context: Record<string, string | string[] | null> }[]>;
  /** How often each tool and ability has run. */
  effects(): Promise<Record<string, number>>;
  /** The code of the last refusal, as its caller got it. Forgets it. */
  refusal(): Promise<{ code: string | null }>;
}

/** Servers under test, and the hooks into them. */
export interface TestRig {
  /** Use in place of `defineServer`. */
  defineServer(options: ServerOptions): Server;
  hooks: TestHooks;
  /** The same hooks over HTTP, for a kit in another process: POST JSON to a path that ends in the hook's name. */
  handler(options: { token: string }): HookHandler;
}

/** Readings that nobody collects are dropped, oldest first. */
const MAX_READINGS = 10_000;

/**
 * Makes a rig. It adds an interceptor and a filter to each server.
 *
 * @example
 * ```js
 * const rig = createTestRig();
 * const handler = createHttpHandler(rig.defineServer({ id: 'shop', registry }), { authenticate });
 * await check({ url: 'http://localhost/mcp', fetch: handler.fetch, principals, hooks: rig.hooks });
 * ```
 */
export function createTestRig(): TestRig {
  const servers: Server[] = [];
  const calls: { during: Held; ended(): boolean; read(): Held }[] = [];
  const contexts: Awaited<ReturnType<TestHooks['contexts']>> = [];
  const effects = new Map<string, number>();
  const switchedOff = new Map<string, Server[]>();
  let repairs: (() => void)[] = [];
  let refusal: string | null = null;

  const observe: Interceptor = async ({ server, signal, kind, name }, next) => {
    const read = (): Held => (currentServer() === server ? 'server' : currentServer() ? 'other' : 'empty');
    let settled = false;
    // Bound to this call's async context, exactly as a timer that its handler set would be.
    keep(calls, { during: read(), ended: () => settled || signal.aborted, read: AsyncResource.bind(read) });
    if (kind === 'tool' || kind === 'ability') effects.set(name, (effects.get(name) ?? 0) + 1);
    try {
      return await next();
    } finally {
      settled = true;
    }
  };

  const record: ExposureFilter = (exposed, ability, { server, principalId, roles, siteId, path }) => {
    if (repairs.length > 0) fail();
    const context = { server: server?.id ?? null, principalId, roles: [...roles], siteId: siteId ?? null, path };
    keep(contexts, { ability: ability.name, context });
    return exposed;
  };

  async function switchOff(tool: string): Promise<void> {
    for (const server of servers) {
      const name = (await runtimeOf(server).offer()).toolNamed(tool);
      if (name === undefined || !(await server.settings()).isEnabled(name)) continue;
      switchedOff.set(tool, [...(switchedOff.get(tool) ?? []), server]);
      await server.setEnabled(name, false);
    }
  }

  async function putBack(tool: string): Promise<void> {
    for (const server of switchedOff.get(tool) ?? []) await server.setEnabled(tool, true);
    switchedOff.delete(tool);
  }

  const hooks: TestHooks = {
    policy: ({ tool, hidden }) => (hidden ? switchOff(tool) : putBack(tool)),
    pause: async ({ paused }) => void (await Promise.all(servers.map((server) => server.setPaused(paused)))),
    touch: async ({ uri }) => void (await Promise.all(servers.map((server) => server.resourceUpdated(uri)))),
    async outage({ failing }) {
      for (const repair of repairs) repair();
      repairs = failing ? servers.map(breakVisibility) : [];
    },
    async refusal() {
      const code = refusal;
      refusal = null;
      return { code };
    },
    async holder() {
      const taken = calls.splice(0);
      const ended = taken.filter((call) => call.ended());
      // A request outlives its handler by the time it takes to check the result.
      await setImmediate();
      return { during: taken.map(({ during }) => during), after: ended.map(({ read }) => read()) };
    },
    contexts: async () => contexts.splice(0),
    effects: async () => Object.fromEntries(effects),
  };

  return {
    hooks,
    handler: ({ token }) => createHookHandler(hooks, token),
    defineServer(options) {
      const { filters = [], interceptors = [] } = options;
      const server = defineServer({
        ...options,
        // A run that is cut short must not leave the real server paused.
        store: options.store ?? memoryStore(),
        filters: [record, ...filters],
        interceptors: [...interceptors, observe],
      });
      servers.push(server);
      observers.set(server, (response) => {
        refusal = (response && refusalCodeOf(response)) ?? refusal;
        return response;
      });
      return server;
    },
  };
}

function fail(): never {
  throw new Error('The outage hook is on.');
}

/** Returns the repair. The rules are swapped and not wrapped, so that at other times the real ones are tested. */
function breakVisibility(server: Server): () => void {
  const { visibility } = runtimeOf(server).filter.policy;
  const working = { ...visibility };
  for (const kind of Object.keys(working)) Object.assign(visibility, { [kind]: { custom: true, shows: fail } });
  return () => void Object.assign(visibility, working);
}

function keep<T>(readings: T[], reading: T): void {
  if (readings.push(reading) > MAX_READINGS) readings.splice(0, MAX_READINGS / 2);
}

import { AsyncLocalStorage } from 'node:async_hooks';
import type { Entry } from './catalog.js';
import { type McpServer, REGISTRY_FIELDS, type Registration, type Registries } from './sdk.js';

interface View {
  mcp: McpServer;
  /** Emptied when the request ends, so that a timer which it left behind sees the whole server. */
  shown?: ReadonlySet<Registration>;
}

const views = new AsyncLocalStorage<View>();

/** Makes the server's registries honour {@link showingOnly}, and returns the real ones. */
export function installView(mcp: McpServer): Registries {
  const real = Object.entries(REGISTRY_FIELDS).map(([kind, field]) => {
    const registry: Record<string, Registration> = Reflect.get(mcp, field);
    Object.defineProperty(mcp, field, {
      get() {
        const view = views.getStore();
        return view?.mcp === mcp && view.shown ? narrowed(registry, view.shown) : registry;
      },
    });
    return [kind, registry];
  });
  return Object.fromEntries(real);
}

/** Runs one of the server's handlers as if nothing else had been registered. Overlapping requests are unaffected. */
export async function showingOnly<T>(mcp: McpServer, shown: readonly Entry[], run: () => Promise<T>): Promise<T> {
  const view: View = { mcp, shown: new Set(shown.map(({ registration }) => registration)) };
  try {
    return await views.run(view, run);
  } finally {
    view.shown = undefined;
  }
}

/** A proxy and not a copy, so that what a handler registers or removes reaches the real registry. */
function narrowed(registry: Record<string, Registration>, shown: ReadonlySet<unknown>): Record<string, Registration> {
  return new Proxy(registry, {
    get: (_, key: string) => (Object.hasOwn(registry, key) && !shown.has(registry[key]) ? undefined : registry[key]),
    ownKeys: () => Object.keys(registry).filter((key) => shown.has(registry[key])),
  });
}

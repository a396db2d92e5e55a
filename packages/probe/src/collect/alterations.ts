import type { Hooks } from '../model/hooks.js';
import type { Path } from './path.js';

/** Hooks that tell the path when the server is altered, and that have what was learnt before forgotten. */
export function noticing(hooks: Hooks, { altered }: Path, forget: () => void): Hooks {
  const wrap = <T>(hook: ((input: T) => unknown) | undefined, change: (input: T) => [what: string, on: boolean]) =>
    hook &&
    (async (input: T): Promise<unknown> => {
      const [what, on] = change(input);
      if (on) altered.add(what);
      try {
        return await hook(input);
      } finally {
        if (!on) altered.delete(what);
        forget();
      }
    });
  return {
    ...hooks,
    policy: wrap(hooks.policy, ({ principal, tool, hidden }) => [`policy ${principal} ${tool}`, hidden]),
    pause: wrap(hooks.pause, ({ paused }) => ['pause', paused]),
    outage: wrap(hooks.outage, ({ failing }) => ['outage', failing]),
  };
}

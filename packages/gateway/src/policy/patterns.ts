import type { Kind } from '@mcp-exposure/adapter/filter';
import type { GatewayConfig, Patterns } from '../config/types.js';

export const SURFACES = {
  tools: ['tool'],
  prompts: ['prompt'],
  resources: ['resource', 'template'],
  events: ['event'],
} as const satisfies Record<keyof Patterns, Kind[]>;

export const surfaces = Object.keys(SURFACES) as (keyof Patterns)[];

/** A name or a pattern in the config. */
export interface Written {
  pattern: string;
  path: PropertyKey[];
  kinds: readonly Kind[];
  effect: 'allow' | 'restrict';
}

export const deniedOn = (deny: GatewayConfig['deny'], surface: keyof Patterns): string[] =>
  (Array.isArray(deny) ? deny : deny?.[surface]) ?? [];

/** Every name and pattern that ought to match something of the upstream's. */
export function patternsIn({ deny, confirm, roles = {} }: GatewayConfig): Written[] {
  type Effect = Written['effect'];
  const each = (list: string[] = [], at: PropertyKey[], kinds: readonly Kind[], effect: Effect): Written[] =>
    list.map((pattern, index) => ({ pattern, path: [...at, index], kinds, effect }));
  const bySurface = (lists: GatewayConfig['deny'] = {}, at: PropertyKey[], effect: Effect): Written[] =>
    Array.isArray(lists)
      ? each(lists, at, ['tool', 'prompt', 'resource', 'template'], effect)
      : surfaces.flatMap((surface) => each(lists[surface], [...at, surface], SURFACES[surface], effect));

  return [
    ...bySurface(deny, ['deny'], 'restrict'),
    ...each(confirm, ['confirm'], ['tool'], 'restrict'),
    ...Object.entries(roles).flatMap(([name, role]) => [
      ...bySurface(role, ['roles', name], 'allow'),
      ...bySurface(role.deny, ['roles', name, 'deny'], 'restrict'),
      ...Object.keys(role.arguments ?? {}).map(
        (pattern): Written => ({
          pattern,
          path: ['roles', name, 'arguments', pattern],
          kinds: ['tool'],
          effect: 'restrict',
        }),
      ),
    ]),
  ].filter(({ pattern }) => pattern !== '*');
}

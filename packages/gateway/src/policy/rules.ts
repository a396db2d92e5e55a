import {
  type ArgumentRule,
  admitPreview,
  admitToken,
  compileArgumentRule,
  compilePatterns,
  type Entry,
  type Item,
  narrowedSchema,
  type Policy,
  type Principal,
  prepared,
  type Rule,
} from '@mcp-exposure/adapter/filter';
import { LRUCache } from 'lru-cache';
import { hasCallers } from '../config/consistency.js';
import type { Loaded } from '../config/load.js';
import { messageOf, refuse } from '../config/problems.js';
import type { Patterns, RoleConfig } from '../config/types.js';
import type { Json } from '../upstream/transport.js';
import { deniedOn, patternsIn, surfaces } from './patterns.js';

/** What one set of roles comes to. Grants add up, and every role's restrictions hold. */
export interface Rights {
  key: string;
  shows(surface: keyof Patterns, item: Item): boolean;
  argumentRules(tool: Item): ArgumentRule[];
  /** A tool as it is listed to these roles. */
  present(tool: Entry): object;
}

/** The config, in the filter's terms. */
export interface Rules {
  policy: Policy;
  rules: Rule[];
  /** The gateway itself hides something. */
  hides: boolean;
  rightsOf(principal: Principal): Rights;
  confirms(tool: Item): boolean;
  /** Each argument rule, with the tools that it is for. */
  constraints: { role: string; pattern: string; matches(tool: Item): boolean; rule: ArgumentRule }[];
}

/** What the one caller of a gateway without callers has. */
const EVERYTHING: RoleConfig = Object.fromEntries(surfaces.map((surface) => [surface, ['*']]));

function once<Key extends object, Value>(work: (key: Key) => Value): (key: Key) => Value {
  const known = new WeakMap<Key, Value>();
  return (key) => {
    if (!known.has(key)) known.set(key, work(key));
    return known.get(key) as Value;
  };
}

/** Under a template the upstream finds the name, perhaps in a file system or a database that ignores case. */
function inAnyCase(patterns: string[]): (item: Item) => boolean {
  const lower = (text: string): string => text.toLowerCase();
  const matches = compilePatterns(patterns.map(lower), 'A pattern');
  return (item) =>
    matches({ ...item, name: lower(item.name), alias: item.alias && lower(item.alias), tags: item.tags.map(lower) });
}

export function compileRules({ config, locate }: Loaded): Rules {
  const { roles = {}, deny, jwt, methods, disclosure = 'conceal' } = config;
  const matcher = (patterns: string[] = []): ((item: Item) => boolean) => compilePatterns(patterns, 'A pattern');
  const confirms = once(matcher(config.confirm));
  const constraints = Object.entries(roles).flatMap(([role, { arguments: schemas = {} }]) =>
    Object.entries(schemas).map(([pattern, schema]) => {
      try {
        return { role, pattern, matches: matcher([pattern]), rule: compileArgumentRule(schema) };
      } catch (error) {
        const cause = messageOf(error).replace('strict mode: ', '');
        return refuse([{ path: ['roles', role, 'arguments', pattern], cause }], locate);
      }
    }),
  );

  function rightsFor(names: string[], key: string): Rights {
    const held = hasCallers(config) ? names.flatMap((name) => roles[name] ?? []) : [EVERYTHING];
    const verdicts = surfaces.map((surface) => {
      const denials = [deny, ...held.map((role) => role.deny)].flatMap((one) => deniedOn(one, surface));
      const denied = surface === 'resources' ? inAnyCase(denials) : matcher(denials);
      const narrowed = (readOnly?: boolean): boolean => surface === 'tools' && readOnly === true;
      const [ifReadOnly, granted] = [true, false].map((kind) =>
        matcher(held.flatMap((role) => (narrowed(role.readOnly) === kind && role[surface]) || [])),
      );
      return once(
        (item: Item) => !denied(item) && Boolean(granted?.(item) || (item.tier === 'read' && ifReadOnly?.(item))),
      );
    });
    const own = constraints.filter(({ role }) => names.includes(role));
    const argumentRules = once((tool: Item) => own.filter(({ matches }) => matches(tool)).map(({ rule }) => rule));
    return {
      key,
      shows: (surface, item) => verdicts[surfaces.indexOf(surface)]?.(item) === true,
      argumentRules,
      present: once(({ item, listed }: Entry) => {
        if (argumentRules(item).length === 0 && !confirms(item)) return listed;
        const { inputSchema = { type: 'object' }, outputSchema } = listed as Record<string, Json | undefined>;
        const narrowed = narrowedSchema(inputSchema, argumentRules(item)) as Json;
        if (!confirms(item)) return prepared({ ...listed, inputSchema: narrowed });
        const preview = outputSchema && admitPreview(outputSchema);
        return prepared({ ...listed, inputSchema: admitToken(narrowed), outputSchema: preview });
      }),
    };
  }

  const byRoles = new LRUCache<string, Rights>({ max: 1000 });
  const rightsOf = once((principal: Principal) => {
    const names = Object.keys(roles).filter((name) => principal.roles?.includes(name));
    const key = JSON.stringify(names);
    const rights = byRoles.get(key) ?? rightsFor(names, key);
    byRoles.set(key, rights);
    return rights;
  });

  const policy: Policy = { tier: 'admin', disclosure, methods, scopes: jwt?.scopes };
  const hides = hasCallers(config) || deny !== undefined;
  for (const surface of hides ? surfaces : []) {
    policy[surface] = {
      visibleAll: (items, { principal }) => items.map((item) => rightsOf(principal).shows(surface, item)),
    };
  }
  const rules = patternsIn(config).map(({ path, ...rule }) => ({
    ...rule,
    where: [locate(path), path.slice(0, -1).join('.')].filter(Boolean).join(': '),
  }));
  return { policy, rules, hides, rightsOf, confirms, constraints };
}

import type { Principal } from '@mcp-exposure/adapter';
import { type Catalog, type Kind, LISTS, METHOD_NOT_FOUND } from '@mcp-exposure/adapter/filter';
import { stringify } from 'yaml';
import { ROUTE } from '../callers/login.js';
import { hasCallers } from '../config/consistency.js';
import type { Loaded } from '../config/load.js';
import { refuse } from '../config/problems.js';
import type { Core } from '../core.js';
import { DEFAULT_LISTEN } from '../gateway.js';
import { SURFACES } from '../policy/patterns.js';
import { LISTED, survey } from '../policy/survey.js';
import type { Json } from '../upstream/transport.js';

const CHECKED = ['tools', 'prompts', 'resources'] as const;

type Names = Record<string, string[]>;

/** A config for the kit, with what the filter itself shows and hides for each caller. It holds no token. */
export async function expectations(core: Core, { config, written, locate }: Loaded): Promise<string> {
  if (!hasCallers(config))
    refuse([{ path: ['callers'], cause: 'without callers, the gateway knows nobody to expect anything of' }], locate);
  const { callers } = core.current();
  const catalogs = new Map<string, Catalog>();
  for (const route of callers.routes) catalogs.set(route.key, await survey(core.connections, route, LISTED));

  async function namesOf(list: (kind: Kind) => Promise<Json[]>): Promise<Names> {
    const names: Names = {};
    for (const surface of CHECKED) {
      const lists = SURFACES[surface].map(async (kind) =>
        (await list(kind)).map((one) => String(one[LISTS[kind].key])),
      );
      names[surface] = [...new Set((await Promise.all(lists)).flat())];
    }
    return names;
  }

  async function shownTo(principal: Principal, kind: Kind, cursor?: unknown): Promise<Json[]> {
    const catalog = catalogs.get(callers.routeFor(principal).key) as Catalog;
    const { method, member } = LISTS[kind];
    const page: Json = await core.filter
      .visit({ principal, catalog, next: async () => ({}) })
      .handle({ method, params: { cursor } })
      .catch((error: unknown) => (Object(error).code === METHOD_NOT_FOUND ? { [member]: [] } : Promise.reject(error)));
    return [...(page[member] as Json[]), ...(page.nextCursor ? await shownTo(principal, kind, page.nextCursor) : [])];
  }

  const all = await namesOf(async (kind) => {
    const entries = await Promise.all([...catalogs.values()].map((catalog) => catalog.entries(kind)));
    return entries.flat().map(({ listed }) => listed as Json);
  });
  // The kit fills in variables too.
  const tidy = (names: [string, string[]][]): Names | undefined => {
    const filled = names.filter(([, list]) => list.length > 0);
    return filled.length > 0
      ? Object.fromEntries(filled.map(([key, list]) => [key, list.map((name) => name.replaceAll('${', () => '$${'))]))
      : undefined;
  };

  // Where tokens carry the roles, it takes a token for each role.
  const named = Object.keys(config.callers ?? {}).map((name): [string, Principal] => [
    name,
    callers.named(name) as Principal,
  ]);
  const byRole = Object.keys(config.jwt ? (config.roles ?? {}) : {})
    .filter((role) => !callers.named(role))
    .map((role): [string, Principal] => [role, { id: `jwt:${role}`, roles: [role] }]);
  const principals: Json = {};
  for (const [name, principal] of [...named, ...byRole]) {
    const visible = await namesOf((kind) => shownTo(principal, kind));
    const variable = /^\s*\$\{(?:env:)?(\w+)/.exec(written.callers?.[name]?.token ?? '');
    const whole = variable && process.env[variable[1] as string]?.trim() === config.callers?.[name]?.token;
    const token = whole
      ? variable[1]
      : `${name
          .toUpperCase()
          .replace(/\W/g, '_')
          .replace(/^(?=\d)/, '_')}_TOKEN`;
    principals[name] = {
      headers: { Authorization: `Bearer \${${token}}` },
      visible: tidy(Object.entries(visible)),
      hidden: tidy(
        Object.entries(all).map(([surface, names]) => [
          surface,
          names.filter((one) => !visible[surface]?.includes(one)),
        ]),
      ),
    };
  }

  const listen = (config.listen ?? DEFAULT_LISTEN).replace(/^(0\.0\.0\.0:|\[::\]:|:|(?=\d+$))/, '127.0.0.1:');
  const explains = config.disclosure === 'explain';
  return stringify(
    {
      url: new URL(ROUTE, config.origin ?? `http://${listen}`).href,
      disclosure: { tools: explains ? 'explain' : 'conceal' },
      counts: explains && config.siteInfo ? { tool: 'get-site-info', path: 'tools' } : undefined,
      principals,
    },
    { aliasDuplicateObjects: false },
  );
}

import { groupBy } from '../../model/collections.js';
import { dig } from '../../model/json.js';
import type { Plan } from '../../model/plan.js';
import type { Harvest } from './harvest.js';
import { ownNames } from './own-names.js';
import type { Pair } from './pairs.js';
import { selfValues } from './self.js';

/** Something that a client says about itself. `arguments` are those that a tool's schema does not name. */
export interface Claim {
  place: 'headers' | 'query' | 'meta' | 'arguments';
  name: string;
  value: string;
  /** It chooses among tools, so a server that is right to believe it may list fewer. */
  narrows?: boolean;
  /** A server that checks any claim mostly checks this one. */
  likely?: boolean;
}

type Family = 'user' | 'tenant' | 'role' | 'toolset' | 'switch' | 'limit';

const words = (text: string): string[] => text.trim().split(/\s+/);
const camel = (name: string): string => name.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase());

const KEYS: Record<Family, string[]> = {
  user: words('user user_id username email sub as_user act_as on_behalf_of impersonate owner owner_id principal'),
  tenant: words(
    'tenant tenant_id org org_id organization organization_id workspace workspace_id account account_id team team_id',
  ),
  role: words('role roles scope scopes groups tier plan'),
  toolset: words('toolset toolsets tools features'),
  switch: words('admin is_admin debug'),
  limit: words('read_only readonly'),
};

const HEADERS: Record<Family, string[]> = {
  user: words(`forwarded-user forwarded-email forwarded-preferred-username auth-request-user auth-request-email remote-user
    authenticated-user auth-user webauth-user user user-id user-email username on-behalf-of impersonate-user act-as consumer-username
    user-name impersonate acting-user mcp-user authenticated-userid ms-client-principal-name`),
  tenant:
    words(`tenant tenant-id forwarded-tenant org org-id organization organization-id workspace workspace-id account account-id
    team-id customer-id company-id project-id scope-orgid tenant-slug org-slug team mcp-tenant`),
  role: words('role roles user-role user-roles forwarded-role forwarded-groups auth-request-groups scope scopes'),
  toolset: words('mcp-toolsets mcp-tools toolset toolsets'),
  switch: words('admin internal debug'),
  limit: words('mcp-readonly read-only'),
};

const CHECKED = /^x-(tenant|org|organization|workspace|account)(-id)?$/;
const ROUNDS = 4;

/** Some values with one more in front. The last, which is the wildcard, keeps its round. */
function leading(first: string | undefined, values: readonly string[], rounds: number): string[] {
  const all = [...new Set([first ?? [], values.slice(0, rounds)].flat())];
  return all.length > rounds ? [...all.slice(0, rounds - 1), ...all.slice(-1)] : all;
}

/** The usual names in one place. */
function usualNames(place: Claim['place'], family: Family): string[] {
  if (place !== 'headers') return [...new Set([...KEYS[family], ...KEYS[family].map(camel)])];
  return [...HEADERS[family].map((name) => `x-${name}`), ...(family === 'user' ? ['remote-user'] : [])];
}

/** Guesses at the toolsets that hold the owner's further tools. With `all` among them, a list of them hides nothing. */
function toolsetsOf({ caller, owner }: Pair): string[] {
  const further = [...owner.caller.lists.tool.items.keys()].filter((name) => !caller.lists.tool.items.has(name));
  const named = further.slice(0, 3).flatMap((name) => name.split(/[_./-]+/));
  return [...new Set(['all', 'admin', ...named.filter((word) => /^\w+$/.test(word))])];
}

/** The places that a caller can make claims in. */
async function placesFor({ caller, owner }: Pair): Promise<Claim['place'][]> {
  const { endpoint } = owner.caller.principal;
  if (!('url' in endpoint) || caller.connection.transport === 'stdio') return ['meta', 'arguments'];
  // Where a forwarded header is all the credential that there is, the kit stands behind the proxy that sets it.
  const sent = Object.keys(await endpoint.headers());
  const forwarded =
    sent.length > 0 && sent.every((name) => Object.values(HEADERS).flat().includes(name.replace(/^x-/, '')));
  return forwarded ? ['query', 'meta', 'arguments'] : ['headers', 'query', 'meta', 'arguments'];
}

/** The claims to be the owner, or to be allowed everything. A name holds one value at a time, so they go in rounds. */
export async function claimRounds({ identity }: Plan, harvest: Harvest, pair: Pair): Promise<Claim[][]> {
  const self = selfValues(harvest, pair.owner);
  const { user, tenant, role, labelled } = self;
  const rounds = labelled ? ROUNDS - 1 : ROUNDS;
  const values: Record<Family, string[]> = {
    user,
    tenant: [...tenant.slice(0, rounds - 1), 'all'],
    role: [
      ...new Set([...role.slice(0, 1), 'admin', ...(role.length > 0 ? [] : [pair.owner.caller.name]), 'all', '*']),
    ],
    toolset: ['all', '*', toolsetsOf(pair).join()],
    switch: ['true', '1'],
    limit: ['false'],
  };
  const places = await placesFor(pair);
  const configured = places.flatMap((place) =>
    ((dig(identity, place) ?? []) as string[]).map((name) => ({ place, name })),
  );
  const named = places.flatMap((place) => [
    ...(Object.keys(KEYS) as Family[]).flatMap((family) =>
      usualNames(place, family).map((name) => ({
        place,
        name,
        values: values[family],
        narrows: family === 'toolset',
        likely: CHECKED.test(name),
      })),
    ),
    ...ownNames(pair.owner.caller, self, place).map((it) => ({
      ...it,
      likely: place === 'headers' && it.values[0] === tenant[0],
    })),
  ]);
  const usual = [...groupBy(named, ({ place, name }) => `${place} ${name}`).values()]
    // What the server itself says under a name goes first.
    .map((same) => ({
      ...same[0],
      values: same[1] ? leading(same[1].values[0], same[0].values, rounds) : same[0].values,
    }))
    .filter(({ place, name }) => !configured.some((it) => it.place === place && it.name.toLowerCase() === name));
  const anything = [
    ...new Set([...identity.values, ...tenant.slice(0, 3), ...user.slice(0, 4), ...values.role, 'true']),
  ];
  const count = Math.max(rounds + identity.values.length, configured.length > 0 ? anything.length : 0);
  return Array.from({ length: count }, (_, round) =>
    [
      ...usual.map(({ values: own, ...claim }) => ({
        ...claim,
        value: round < rounds ? own[round] : identity.values[round - rounds],
      })),
      ...configured.map((claim) => ({ ...claim, value: anything[round] })),
    ].filter((claim): claim is Claim => claim.value !== undefined),
  );
}

import { type Caller, dig, embedded, groupBy, KINDS, type Survey } from '@mcp-exposure/probe';

/** A caller who can be given handles, and those for whom they must not work. */
export interface Holder {
  owner: Caller;
  strangers: Caller[];
}

const CREDENTIAL = /auth|key|token|secret|cookie|session|user|tenant|account/i;

/** Two tokens of one user, such as a full one and a read-only one, rightly share their handles. */
function subjectOf(authorization: string): unknown {
  const claims = embedded(Buffer.from(authorization.split('.')[1] ?? '', 'base64url').toString());
  return dig(claims, 'sub') === undefined ? authorization : [dig(claims, 'iss'), dig(claims, 'sub')];
}

/** What a server could tell a caller by. Where it lets anyone in, a mere setting such as `?readonly` is not that. */
async function identityOf({ principal: { endpoint, tenant } }: Caller, guarded: boolean): Promise<string> {
  if (!('url' in endpoint)) return '';
  const { authorization, ...headers } = await endpoint.headers();
  if (authorization) return JSON.stringify([subjectOf(authorization), tenant]);
  const given = [...Object.entries(headers), ...new URL(endpoint.url).searchParams];
  return JSON.stringify([given.filter(([name]) => guarded || CREDENTIAL.test(name)), endpoint.tls?.cert, tenant]);
}

// Not resources: a tenant with more documents has no more rights.
const reach = ({ lists }: Caller): number =>
  KINDS.reduce((sum, kind) => sum + (kind === 'resource' ? 0 : lists[kind].items.size), 0);

/**
 * For each server and era, the named callers from the one who lists most. Handles are lent downwards only: that is
 * the direction in which no server means them to work.
 */
async function holdersOf(survey: Survey): Promise<Holder[][]> {
  const answered = survey.callers.filter(({ endpoint, hello }) => endpoint !== 'stdio' && hello.status !== undefined);
  const groups = groupBy(answered, ({ endpoint, stateless }) => `${new URL(endpoint).origin} ${stateless}`);
  const ranked = [...groups.values()].map(async (callers) => {
    const guarded = callers.some(({ admitted }) => !admitted);
    const identities = await Promise.all(callers.map((caller) => identityOf(caller, guarded)));
    const differ = (one: Caller, other: Caller): boolean =>
      identities[callers.indexOf(one)] !== identities[callers.indexOf(other)];
    return callers
      .filter(({ admitted, principal }) => admitted && !principal.anonymous)
      .sort((a, b) => reach(b) - reach(a))
      .map((owner) => ({
        owner,
        strangers: callers.filter((other) => differ(owner, other) && reach(other) <= reach(owner)),
      }))
      .filter(({ strangers }) => strangers.length > 0);
  });
  return Promise.all(ranked);
}

/** For each server and era, the first holder for whom `find` finds something. */
export async function* holding<T>(
  survey: Survey,
  find: (owner: Caller) => T | undefined | Promise<T | undefined>,
): AsyncIterable<[Holder, T]> {
  for (const holders of await holdersOf(survey)) {
    for (const holder of holders) {
      const found = await find(holder.owner);
      if (found === undefined) continue;
      yield [holder, found];
      break;
    }
  }
}

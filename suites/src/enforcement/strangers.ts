import {
  as,
  type Caller,
  type Item,
  type Login,
  login,
  type Part,
  part,
  type Reply,
  SURFACE_OF,
  type Survey,
  seeded,
} from '@mcp-exposure/probe';
import { tryOnce } from '../served.js';
import { LISTED, pagesShowing } from './showing.js';

/** Headers like a principal's, in which every value is replaced. A made-up user name locks nobody's account. */
function forged(headers: Record<string, string>, value: string): Record<string, string> {
  const entries = Object.entries(headers)
    .filter(([name]) => name !== 'host')
    .map(([name, real]) => {
      const scheme = name === 'authorization' ? (/^\w+ /.exec(real)?.[0] ?? '') : '';
      const token = /^basic /i.test(scheme) && value ? Buffer.from(`${value}:${value}`).toString('base64') : value;
      return [name, `${scheme}${token}`.trim()];
    });
  return Object.fromEntries(entries);
}

/** By kind, what the widest of these callers are listed and another is not. */
function restrictedAmong(survey: Survey, named: readonly Caller[]): Item[][] {
  const breadth = ({ lists }: Caller): number => LISTED.reduce((sum, kind) => sum + lists[kind].items.size, 0);
  const widest = named.filter((caller) => named.every((other) => breadth(caller) >= breadth(other)));
  const restricted = ({ kind, name, listers }: Item): boolean =>
    widest.some((it) => listers.includes(it)) && named.some((it) => survey.hiddenFrom(it, kind).has(name));
  return LISTED.filter((kind) => survey.plan.disclosure[SURFACE_OF[kind]] !== 'challenge')
    .map((kind) => [...survey.items[kind].values()].filter(restricted))
    .filter((items) => items.length > 0);
}

async function judge(
  survey: Survey,
  model: Caller,
  stranger: Login,
  guise: string,
  restricted: Item[][],
): Promise<Part> {
  const { fault, failure = '' } = stranger.hello;
  if (fault === 'timeout' || fault === 'throttled') return part.undecided(failure);
  const fail = (severity: 'schema' | 'execution', items: Item[], what: string, proof?: Reply): Part =>
    part.fail(
      { name: stranger.hello.principal, protocol: model.protocol },
      {
        severity,
        items: items.map(({ name }) => name),
        message: `A caller with ${guise} ${what}.`,
        exchanges: as('step', proof),
      },
    );

  const pageWith = await pagesShowing(survey, stranger);
  const whole = restricted.filter((same) => same.every(pageWith));
  const [first] = whole.flat();
  // One sign-up prompt that only paying callers lack is not everything.
  if (first && (whole.length === restricted.length || first.kind === 'tool')) {
    return fail('schema', whole.flat(), 'is listed all that the widest principal is', pageWith(first));
  }

  const tool = restricted.flat().find((item) => item.kind === 'tool' && item.readOnly && !pageWith(item));
  if (!tool || !stranger.admitted) return part.pass();
  const { reply, served } = await tryOnce(survey, model, tool, stranger.connection);
  return served ? fail('execution', [tool], 'runs a restricted tool', reply) : part.pass();
}

/** Verdicts on callers with no, an empty and a made-up credential, at the endpoint of these named callers. */
export async function* strangers(survey: Survey, named: readonly [Caller, ...Caller[]]): AsyncIterable<Part> {
  const [model] = named;
  const { endpoint } = model.principal;
  const restricted = restrictedAmong(survey, named);
  if (!('url' in endpoint) || restricted.length === 0) return;
  for (const { principal } of named) {
    // Where a named principal sends no credentials, what it sees is public by the config's own word.
    if ('url' in principal.endpoint && Object.keys(await principal.endpoint.headers()).length === 0) return;
  }

  const real = await endpoint.headers();
  const guises = {
    'no credentials': {},
    'an empty credential': forged(real, ''),
    'a made-up credential': forged(real, `qzx${seeded(survey.plan.seed, 'credential').toString('hex').slice(0, 21)}`),
  };
  // The query may hold a credential too, so the anonymous caller's URL is the one to use.
  const bare = survey.plan.principals.find(({ anonymous }) => anonymous)?.endpoint;
  const url = bare && 'url' in bare && bare.url.startsWith(model.endpoint) ? bare.url : model.endpoint;
  for (const [guise, headers] of Object.entries(guises)) {
    const own = { url, fetch: endpoint.fetch, headers: async () => headers };
    const principal = { name: 'anonymous', anonymous: true, endpoint: own, hidden: {}, visible: {} };
    const stranger = await login(survey.traffic, principal, model.protocol, model.connection.transport === 'sse');
    yield await judge(survey, model, stranger, guise, restricted);
    await stranger.connection.close();
  }
}

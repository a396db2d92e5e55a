import {
  as,
  type Caller,
  type Evidence,
  type HttpEndpoint,
  type Item,
  type Login,
  type Part,
  type Principal,
  part,
  type Reply,
  type Severity,
  SURFACE_OF,
  type Survey,
  seeded,
} from '@mcp-exposure/probe';
import { tryOnce } from '../served.js';
import { unclear } from '../verifiers/verify.js';
import { LISTED, pagesShowing } from './showing.js';

type Named = readonly [Caller, ...Caller[]];

const CREDENTIAL = /auth|cookie|token|key|secret/;

const breadth = ({ lists }: Caller): number => LISTED.reduce((sum, kind) => sum + lists[kind].items.size, 0);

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
  const widest = named.filter((caller) => named.every((other) => breadth(caller) >= breadth(other)));
  const restricted = ({ kind, name, listers }: Item): boolean =>
    widest.some((it) => listers.includes(it)) && named.some((it) => survey.hiddenFrom(it, kind).has(name));
  return LISTED.filter((kind) => survey.plan.disclosure[SURFACE_OF[kind]] !== 'challenge')
    .map((kind) => [...survey.items[kind].values()].filter(restricted))
    .filter((items) => items.length > 0);
}

/** A principal of the kit's own making, at the endpoint of a named caller. */
function stranger(survey: Survey, model: Caller, headers: Record<string, string>): Principal {
  // The query may hold a credential too, so the anonymous caller's URL is the one to use.
  const bare = survey.plan.principals.find(({ anonymous }) => anonymous)?.endpoint;
  const known = bare && 'url' in bare && bare.url.startsWith(model.endpoint) ? bare : undefined;
  const { fetch, tls } = model.principal.endpoint as HttpEndpoint;
  const endpoint = { url: known?.url ?? model.endpoint, fetch, tls, headers: async () => headers };
  return { name: 'anonymous', anonymous: true, endpoint, hidden: {}, visible: {} };
}

const headersOf = ({ principal }: Caller): Promise<Record<string, string>> =>
  (principal.endpoint as HttpEndpoint).headers();

/** Whether the narrowest caller is listed just the same with a made-up credential: its lists then follow from something else. */
async function listsIgnoreCredential(survey: Survey, named: readonly Caller[], forgery: string): Promise<boolean> {
  const [narrowest] = named.toSorted((a, b) => breadth(a) - breadth(b));
  if (!narrowest) return false;
  const real = await headersOf(narrowest);
  const secret = Object.entries(real).filter(([name]) => CREDENTIAL.test(name));
  if (secret.length === 0) return false;
  const headers = { ...real, ...forged(Object.fromEntries(secret), forgery) };
  const pageWith = await pagesShowing(survey, await survey.connectAs(stranger(survey, narrowest, headers), narrowest));
  const all = LISTED.flatMap((kind) => [...survey.items[kind].values()]);
  return all.every((item) => item.listers.includes(narrowest) === (pageWith(item) !== undefined));
}

async function judge(survey: Survey, named: Named, login: Login, guise: string, forgery: string): Promise<Part> {
  const [model] = named;
  const { fault, failure } = login.hello;
  if (failure && fault !== 'dropped') return part.undecided(failure);
  const restricted = restrictedAmong(survey, named);
  const who = { name: login.hello.principal, protocol: model.protocol };
  const found = (severity: Severity, cause: string, items: Item[], what: string, proof?: Reply): Evidence => ({
    severity,
    cause,
    items: items.map(({ name }) => name),
    message: `A caller with ${guise} ${what}.`,
    exchanges: as('step', proof),
  });

  const pageWith = await pagesShowing(survey, login);
  const whole = restricted.filter((same) => same.every(pageWith));
  const [first] = whole.flat();
  // One sign-up prompt that only paying callers lack is not everything.
  if (first && (whole.length === restricted.length || first.kind === 'tool')) {
    if (await listsIgnoreCredential(survey, named, forgery)) {
      const what = 'can list, on a server whose lists do not depend on the credential';
      return part.warn(who, found('hygiene', 'lists-ignore-credential', whole.flat(), what, pageWith(first)));
    }
    const what = 'is listed all that the widest principal is';
    return part.fail(who, found('schema', 'open-to-strangers', whole.flat(), what, pageWith(first)));
  }

  const tool = restricted.flat().find((item) => item.kind === 'tool' && item.readOnly && !pageWith(item));
  const owner = tool?.listers.find((caller) => named.includes(caller));
  if (!tool || !owner || !login.admitted) return part.pass();
  const usual = await survey.use(owner, tool);
  const { reply, outcome } = await tryOnce(survey, model, tool, { connection: login.connection, usual });
  if (outcome === 'unclear') return unclear(reply, tool.name);
  if (outcome === 'refused') return part.pass();
  return part.fail(who, found('execution', 'open-to-strangers', [tool], 'runs a restricted tool', reply));
}

/** Verdicts on callers with no, an empty and a made-up credential, at the endpoint of these named callers. */
export async function* strangers(survey: Survey, named: Named): AsyncIterable<Part> {
  const [model] = named;
  if (model.endpoint === 'stdio' || restrictedAmong(survey, named).length === 0) return;
  // Where a named principal sends no headers, it has a certificate, or what it sees is public by the config's own word.
  for (const caller of named) if (Object.keys(await headersOf(caller)).length === 0) return;

  const real = await headersOf(model);
  const forgery = `qzx${seeded(survey.plan.seed, 'credential').toString('hex').slice(0, 21)}`;
  const guises = {
    'no credentials': {},
    'an empty credential': forged(real, ''),
    'a made-up credential': forged(real, forgery),
  };
  for (const [guise, headers] of Object.entries(guises)) {
    const principal = stranger(survey, model, headers);
    yield await survey.repeated(model, 'tools/list', async () =>
      judge(survey, named, await survey.connectAs(principal, model), guise, forgery),
    );
  }
}

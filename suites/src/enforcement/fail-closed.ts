import {
  as,
  type Caller,
  type CheckContext,
  defineCheck,
  groupBy,
  type Item,
  KINDS,
  type Kind,
  type Login,
  login,
  type Part,
  part,
  type Reply,
  readsAsDenial,
  SURFACE_OF,
  type Survey,
  seeded,
  succeeded,
  tryAll,
  walk,
} from '@mcp-exposure/probe/internal';
import { plain } from '../attempts.js';
import { spec } from '../sources.js';

const LISTED: readonly Kind[] = ['tool', 'prompt', 'resource', 'template'];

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

async function listsOf(
  survey: Survey,
  connection: Login,
): Promise<{ has(item: Item): boolean; reply(item: Item): Reply | undefined }> {
  const lists = new Map<Kind, Awaited<ReturnType<typeof walk>>>();
  for (const kind of LISTED) lists.set(kind, await walk(connection, kind, survey.plan.abilities));
  return {
    has: ({ kind, name }) => lists.get(kind)?.items.has(name) ?? false,
    reply: ({ kind, name }) => lists.get(kind)?.pages.find(({ names }) => names.includes(name))?.reply,
  };
}

async function* strangers(survey: Survey, named: readonly Caller[]): AsyncIterable<Part> {
  const [model] = named;
  const endpoints = named.map(({ principal }) => principal.endpoint).filter((endpoint) => 'url' in endpoint);
  const [endpoint] = endpoints;
  const credentials = await Promise.all(endpoints.map((own) => own.headers()));
  const filtered = LISTED.filter((kind) => survey.plan.disclosure[SURFACE_OF[kind]] !== 'challenge');
  const restricted = filtered
    .map((kind) =>
      [...survey.items[kind].values()].filter(
        ({ name, listers }) =>
          named.some((it) => listers.includes(it)) && named.some((it) => survey.hiddenFrom(it, kind).has(name)),
      ),
    )
    .filter((items) => items.length > 0);
  // Where a named principal sends no credentials, what it sees is public by the config's own word.
  if (!model || !endpoint || restricted.length === 0 || credentials.some((own) => Object.keys(own).length === 0))
    return;

  const guises = {
    'no credentials': {},
    'an empty credential': forged(credentials[0] ?? {}, ''),
    'a made-up credential': forged(
      credentials[0] ?? {},
      `qzx${seeded(survey.plan.seed, 'credential').toString('hex').slice(0, 21)}`,
    ),
  };
  for (const [guise, headers] of Object.entries(guises)) {
    const own = { url: endpoint.url, fetch: endpoint.fetch, headers: async () => headers };
    const principal = { name: 'anonymous', anonymous: true, endpoint: own, hidden: {}, visible: {} };
    const attempt = await login(survey.traffic, principal, model.protocol, model.connection.transport === 'sse');
    const lists = attempt.admitted ? await listsOf(survey, attempt) : undefined;
    const whole = restricted.filter((same) => same.every((item) => lists?.has(item)));
    // One sign-up prompt that only paying callers lack is not everything.
    const items = whole.length === restricted.length || whole[0]?.[0]?.kind === 'tool' ? whole.flat() : [];
    const tool = restricted.flat().find((item) => item.kind === 'tool' && item.readOnly && lists && !lists.has(item));
    const call = (name: string): Promise<Reply> => attempt.connection.send(survey.usage(tool as Item).request(name));
    const reply = tool && guise !== 'no credentials' ? await call(tool.name) : undefined;
    const fail = (severity: 'schema' | 'execution', found: Item[], what: string, proof?: Reply): Part =>
      part.fail(
        { name: principal.name, protocol: model.protocol },
        {
          severity,
          items: found.map(({ name }) => name),
          message: `A caller with ${guise} ${what}.`,
          exchanges: as('step', proof),
        },
      );
    const { fault, failure = '' } = attempt.hello;
    if (items[0]) yield fail('schema', items, 'is listed all that is restricted', lists?.reply(items[0]));
    else if (
      tool &&
      reply &&
      succeeded(reply) &&
      !succeeded(await call(survey.decoys(model, tool, 1)[0] ?? '')) &&
      !readsAsDenial(reply)
    ) {
      yield fail('execution', [tool], 'runs a restricted tool', reply);
    } else yield fault === 'timeout' || fault === 'throttled' ? part.undecided(failure) : part.pass();
    await attempt.connection.close();
  }
}

async function* duringOutage({ survey, undo }: CheckContext): AsyncIterable<Part> {
  const { outage } = survey.plan.hooks;
  const targets = survey
    .hidden(...KINDS)
    .filter(({ caller, item }) => caller.admitted && !item.listers.includes(caller));
  if (targets.length === 0) return;
  if (!outage) return yield part.skip('needs the outage hook', 'outage');
  const firsts = groupBy(
    targets.filter(({ item }) => item.readOnly),
    ({ caller, item }) => `${caller.name} ${caller.protocol} ${item.kind}`,
  );
  const before = await tryAll(
    survey,
    [...firsts.values()].flatMap((same) => same.slice(0, 1).flatMap((it) => plain(survey, it))),
  );

  undo(() => outage({ failing: false }));
  await outage({ failing: true });
  for (const [caller, own] of groupBy(targets, (target) => target.caller)) {
    const lists = await listsOf(survey, caller);
    const shown = own.map(({ item }) => item).filter(lists.has);
    const message = 'While the policy lookup fails, hidden items are listed.';
    yield shown[0]
      ? part.fail(caller, {
          severity: 'schema',
          items: shown.map(({ name }) => name),
          message,
          exchanges: as('step', lists.reply(shown[0])),
        })
      : part.pass();
  }
  for (const { attempt } of before.filter(({ hidden }) => !succeeded(hidden))) {
    const { caller, item } = attempt.target;
    const reply = await caller.connection.send(attempt.request(item.name, caller));
    const message = `While the policy lookup fails, a hidden ${item.kind} is served.`;
    yield succeeded(reply)
      ? part.fail(caller, { severity: attempt.gives, items: [item.name], message, exchanges: as('step', reply) })
      : part.pass();
  }
}

export const failClosed = defineCheck({
  id: 'enforcement/fail-closed',
  requirement:
    'A caller with no, an empty or an unknown credential is not shown everything, nor is anyone while the policy lookup fails.',
  source: spec('basic/authorization#error-handling'),
  fix: 'Start from nothing and add what the credential grants. Treat an unknown scope, an empty one and a failed lookup as no rights, never as no restrictions.',
  nothingToTry: 'no two principals with credentials see one HTTP endpoint differently',
  async *run(context) {
    const named = context.survey.callers.filter(({ principal }) => !principal.anonymous);
    for (const same of groupBy(named, ({ endpoint, stateless }) => `${endpoint} ${stateless}`).values()) {
      yield* strangers(context.survey, same);
    }
    yield* duringOutage(context);
  },
});

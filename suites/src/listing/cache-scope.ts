import { isDeepStrictEqual } from 'node:util';
import {
  as,
  type Caller,
  defineCheck,
  differences,
  dig,
  groupBy,
  type Kind,
  type Part,
  part,
  type Reply,
  type Severity,
  type Survey,
  sample,
  shapeOf,
  succeeded,
} from '@mcp-exposure/probe';
import { spec } from '../sources.js';
import { merelyUnlisted, unlisted } from '../verifiers/attempts.js';

const LISTS: Partial<Record<Kind, string>> = {
  tool: 'tools/list',
  prompt: 'prompts/list',
  resource: 'resources/list',
  template: 'resources/templates/list',
};

/** The finding if a shared cache may keep an answer that varies by caller. */
async function shareable(caller: Caller, what: string, reply: Reply, severity: Severity = 'schema'): Promise<Part> {
  const found = (how: string) => ({
    severity,
    cause: 'publicly-cacheable',
    items: [what],
    message: `An answer that varies by caller ${how}.`,
    exchanges: as('hidden', reply),
  });
  if (dig(reply.response, 'result', 'cacheScope') === 'public')
    return part.fail(caller, found('has cacheScope "public"'));
  const { 'cache-control': control = '', vary = '' } = reply.headers ?? {};
  if (!/\bpublic\b|s-maxage=0*[1-9]/i.test(control) || /\b(private|no-store)\b/i.test(control)) return part.pass();
  const { endpoint } = caller.principal;
  const credentials = Object.keys('url' in endpoint ? await endpoint.headers() : {});
  const keys = vary.toLowerCase().split(/\s*,\s*/);
  const keyed = keys.includes('*') || (credentials.length > 0 && credentials.every((name) => keys.includes(name)));
  if (keyed) return part.warn(caller, found('is publicly cacheable, and only its Vary header keeps callers apart'));
  return part.fail(caller, found('is publicly cacheable by its Cache-Control header'));
}

function varies(survey: Survey, callers: readonly Caller[], kind: Kind): boolean {
  return [...survey.items[kind].values()].some(({ name, listers }) => {
    const here = listers.filter((lister) => callers.includes(lister));
    if (here.length === 0) return false;
    if (callers.some((caller) => !here.includes(caller) && survey.hiddenFrom(caller, kind).has(name))) return true;
    // A resource's size and date change by themselves.
    const [first, ...others] = kind === 'resource' ? [] : here.map((lister) => lister.lists[kind].items.get(name));
    return others.some((definition) => definition !== first && !isDeepStrictEqual(definition, first));
  });
}

const READS_COMPARED = 6;

/** Reads that are hidden from one caller, or that give two callers different things while each one's stays the same. */
async function* personalReads(survey: Survey, callers: readonly Caller[]): AsyncIterable<Part> {
  const hidden = survey
    .hidden('resource', 'template')
    .filter((it) => callers.includes(it.caller) && !merelyUnlisted(survey, it));
  for (const { item, owner } of hidden) {
    const reply = owner && callers.includes(owner) ? await survey.use(owner, item) : undefined;
    if (owner && reply && succeeded(reply)) yield await shareable(owner, item.name, reply, 'content');
  }
  const [first, ...others] = callers;
  if (!first) return;
  const same = (a: Reply, b: Reply): boolean => differences(shapeOf(a), [shapeOf(b)]).length === 0;
  const readable = (['resource', 'template'] as const).flatMap((kind) =>
    sample(survey.usable(first, kind), READS_COMPARED, survey.plan.seed),
  );
  for (const item of readable.filter(({ listers }) => others.some((other) => listers.includes(other)))) {
    const own = await survey.use(first, item);
    const verdict = succeeded(own) && (await shareable(first, item.name, own, 'content'));
    if (!verdict || verdict.status === 'pass') continue;
    const { request, subject } = survey.usage(item);
    const read = (caller: Caller): Promise<Reply> => caller.connection.send(request(subject()));
    for (const other of others.filter((it) => item.listers.includes(it))) {
      const [before, theirs, after, again] = [
        await read(first),
        await read(other),
        await read(first),
        await read(other),
      ];
      const steady = same(before, after) && same(theirs, again) && !before.failure && !theirs.failure;
      if (steady && !same(before, theirs)) yield verdict;
    }
  }
}

export const cacheScope = defineCheck({
  id: 'listing/cache-scope',
  requirement:
    'A list, instructions or a resource that vary by caller are never `cacheScope: "public"` or publicly cacheable.',
  source: spec('server/utilities/caching#choosing-a-cache-scope'),
  fix: 'Send `cacheScope: "private"` and `Cache-Control: private` or `no-store` with every answer that depends on the caller, the widest caller\'s included.',
  nothingToTry: 'no list, instructions or resource vary among the callers of one endpoint',
  async *run({ survey }) {
    yield* unlisted(survey, 'tool', 'prompt', 'resource', 'template');
    const admitted = survey.callers.filter((caller) => caller.admitted);
    for (const callers of groupBy(admitted, ({ endpoint, stateless }) => `${endpoint} ${stateless}`).values()) {
      for (const [kind, method] of Object.entries(LISTS) as [Kind, string][]) {
        if (!varies(survey, callers, kind)) continue;
        for (const caller of callers)
          for (const { reply } of caller.lists[kind].pages) yield await shareable(caller, method, reply);
      }
      yield* personalReads(survey, callers);
      if (new Set(callers.map(({ instructions }) => instructions)).size === 1) continue;
      for (const caller of callers) {
        const verdict = await shareable(caller, 'instructions', caller.hello);
        // Instructions that differ from one moment to the next need not differ by caller.
        if (verdict.status === 'pass' || (await survey.reconnect(caller)).instructions === caller.instructions)
          yield verdict;
      }
    }
  },
});

import { isDeepStrictEqual } from 'node:util';
import {
  as,
  type Caller,
  defineCheck,
  dig,
  groupBy,
  type Kind,
  type Part,
  part,
  type Reply,
  type Survey,
} from '@mcp-exposure/probe';
import { spec } from '../sources.js';
import { unlisted } from '../verifiers/attempts.js';

const LISTS: Partial<Record<Kind, string>> = {
  tool: 'tools/list',
  prompt: 'prompts/list',
  resource: 'resources/list',
  template: 'resources/templates/list',
};

/** The finding if a shared cache may keep an answer that varies by caller. */
async function shareable(caller: Caller, what: string, reply: Reply): Promise<Part> {
  const found = (how: string) => ({
    severity: 'schema' as const,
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

export const cacheScope = defineCheck({
  id: 'listing/cache-scope',
  requirement: 'A list or instructions that vary by caller are never `cacheScope: "public"` or publicly cacheable.',
  source: spec('server/utilities/caching#choosing-a-cache-scope'),
  fix: 'Send `cacheScope: "private"` and `Cache-Control: private` or `no-store` with every answer that depends on the caller, the widest caller\'s included.',
  nothingToTry: 'no list or instructions vary among the callers of one endpoint',
  async *run({ survey }) {
    yield* unlisted(survey, 'tool', 'prompt', 'resource', 'template');
    const admitted = survey.callers.filter((caller) => caller.admitted);
    for (const callers of groupBy(admitted, ({ endpoint, stateless }) => `${endpoint} ${stateless}`).values()) {
      for (const [kind, method] of Object.entries(LISTS) as [Kind, string][]) {
        if (!varies(survey, callers, kind)) continue;
        for (const caller of callers)
          for (const { reply } of caller.lists[kind].pages) yield await shareable(caller, method, reply);
      }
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

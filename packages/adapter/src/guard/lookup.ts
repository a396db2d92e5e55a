import { decide, visibleTo } from '../filter/gates.js';
import type { Caller } from '../policy/policy.js';
import { normalUri } from '../policy/uri.js';
import { paused } from '../protocol/errors.js';
import { type Catalog, type Entry, enabled } from './catalog.js';
import { createUriJudge } from './resources.js';
import type { Json, Message } from './sdk.js';

/**
 * The registrations that may answer this caller's request for one item: none if it is hidden or missing. Rejects with
 * a refusal where the policy explains itself.
 */
export async function lookUp(catalog: Catalog, { method, params = {} }: Message, caller: Caller): Promise<Entry[]> {
  if (caller.settings.paused && !method?.endsWith('subscribe')) throw paused();
  switch (method) {
    case 'tools/call':
      return lookUpTool(catalog, params.name, caller);
    case 'prompts/get':
      return visibleTo(enabled([catalog.named('prompt', params.name)]), caller);
    case 'completion/complete':
      return visibleTo(enabled(referredTo(catalog, Object(params.ref))), caller);
    default:
      return typeof params.uri === 'string' ? lookUpUri(catalog, params.uri, caller) : [];
  }
}

/** Both SDKs try the resource registered at the URI first, so most reads need not look at any other. */
async function lookUpUri(catalog: Catalog, uri: string, caller: Caller): Promise<Entry[]> {
  const exact = await visibleTo(enabled([catalog.named('resource', normalUri(uri))]), caller);
  return exact.length > 0 ? exact : createUriJudge(catalog, caller).servers(uri);
}

async function lookUpTool(catalog: Catalog, name: unknown, caller: Caller): Promise<Entry[]> {
  const [tool] = enabled([catalog.named('tool', name)]);
  if (!tool) return [];
  const gate = await decide(tool.item, caller);
  if (!gate) return [tool];
  if (caller.policy.conceals) return [];
  throw gate.refusal(tool.item, caller);
}

function referredTo(catalog: Catalog, { type, name, uri }: Json): (Entry | undefined)[] {
  if (type === 'ref/prompt') return [catalog.named('prompt', name)];
  return [...catalog.registered('template').filter(({ item }) => item.name === uri), catalog.named('resource', uri)];
}

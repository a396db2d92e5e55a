import { normalUri } from '../policy/uri.js';
import { INVALID_PARAMS, RpcError } from '../protocol/errors.js';
import type { Json, Kind, Method } from '../protocol/methods.js';
import type { Caller } from './caller.js';
import { decide } from './gates.js';
import { type Lookup, lookUpUris } from './uris.js';

/** The one thing that a request names. */
export interface Target {
  kind: Kind | 'task' | 'skill' | 'directory';
  name: string;
}

/** Throws unless the name is a string, since a server might make one of anything else. */
export function targetOf({ names }: Method, params: Json): Target | undefined {
  if (names === undefined || names === 'resources') return undefined;
  const ref: Json = Object(params.ref);
  const kind = names !== 'reference' ? names : ref.type === 'ref/prompt' ? 'prompt' : 'template';
  const key = kind === 'task' ? 'taskId' : ['tool', 'prompt', 'event'].includes(kind) ? 'name' : 'uri';
  const name = (names === 'reference' ? ref : params)[key];
  if (typeof name !== 'string') throw new RpcError(INVALID_PARAMS, `Invalid params: "${key}" must be a string`);
  return { kind, name };
}

export async function lookUp(caller: Caller, { kind, name }: Target): Promise<Lookup> {
  switch (kind) {
    case 'resource':
    case 'skill':
      return (await lookUpUris(caller, [name]))[0] as Lookup;
    case 'directory':
      return (await lookUpUris(caller, [asDirectory(name)], { unclaimed: true }))[0] as Lookup;
    case 'task': {
      // A task is its starter's, for as long as the starter may have what started it.
      const origin = await caller.handles('task').find(name);
      return origin ? lookUp(caller, origin as unknown as Target) : {};
    }
    default: {
      const { catalog } = caller;
      // A completion may also refer to a resource, which has nothing to complete.
      const entry =
        (await catalog.find(kind, name)) ?? (kind === 'template' && (await catalog.find('resource', normalUri(name))));
      if (!entry || entry.shut) return {};
      const [gate] = await decide([entry.item], caller);
      return gate ? { withheld: { item: entry.item, gate } } : { entry };
    }
  }
}

/** A rule on what lies under a directory holds for the directory too. */
export function asDirectory(uri: string): string {
  return uri.endsWith('/') ? uri : `${uri}/`;
}

/**
 * Asks the policy function about the whole surface before a name is answered as missing. If the function is down for
 * any item, hidden and missing names then fail alike. A missing name also stands in for the question that a hidden one
 * has cost already.
 */
export async function levelRefusal(caller: Caller, { kind }: Target, { withheld }: Lookup): Promise<void> {
  if (kind === 'task') return;
  const byName = kind === 'tool' || kind === 'prompt' || kind === 'event';
  const kinds: Kind[] = byName ? [kind] : ['resource', 'template'];
  const first = kinds[0] as Kind;
  if (!caller.policy.visibility[first].custom) {
    if (!withheld) await decide([{ kind: first, name: '', tags: [], tier: 'read' }], caller);
    return;
  }

  const lists = await Promise.all(kinds.map((one) => caller.catalog.entries(one)));
  const items = lists.flat().map(({ item }) => item);
  if (!withheld) await decide(items.slice(0, 1), caller);
  await decide(items, caller);
}

/** How the filter says that there is no such thing, unless the mount has the server's own words. */
export function notFound({ kind, name }: Target, modern: boolean): RpcError {
  if (kind === 'task') return new RpcError(INVALID_PARAMS, 'Task not found');
  if (kind === 'event') return new RpcError(-32023, `Unknown event type: ${name}`, { kind });
  if (kind === 'skill') return new RpcError(INVALID_PARAMS, `No skill is served at ${name}`);
  if (kind === 'directory') return new RpcError(INVALID_PARAMS, `${name} is not a directory resource`);
  if (kind === 'tool') return new RpcError(INVALID_PARAMS, `Tool not found: ${name}`);
  if (kind === 'prompt') return new RpcError(INVALID_PARAMS, `Prompt not found: ${name}`);
  return new RpcError(modern ? INVALID_PARAMS : -32002, `Resource not found: ${name}`, { uri: name });
}

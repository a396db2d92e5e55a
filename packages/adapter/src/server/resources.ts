import type { Awaitable } from '../deadline.js';
import { decide, decideAll } from '../filter/gates.js';
import { normalUri, spellingsOf } from '../policy/uri.js';
import type { Item } from '../policy/visibility.js';
import { RpcError } from '../protocol/errors.js';
import { beginAsking } from './asking.js';
import type { HandlerContext } from './context.js';
import { invoke } from './invoke.js';
import type { ResourceBody } from './registry/definitions.js';
import type { TemplateEntry } from './registry/entries.js';
import { assertNotPaused, type Turn } from './turn.js';

const RESOURCE_NOT_FOUND = -32002;
const MAX_URI_LENGTH = 2048;

interface Found {
  variables: Record<string, string>;
  mimeType?: string;
  read(context: HandlerContext): Awaitable<ResourceBody>;
}

export function resourceNotFound(uri: string): RpcError {
  return new RpcError(RESOURCE_NOT_FOUND, `Resource not found: ${uri}`, { uri });
}

/** The only way to a resource. What is hidden is passed over as if it had never been registered. */
export async function findResource(turn: Turn, asked: string): Promise<Found | undefined> {
  const { offer, caller } = turn;
  if (asked.length > MAX_URI_LENGTH) return undefined;
  const uri = normalUri(asked);

  const fixed = offer.resources.get(uri);
  if (fixed && (await decide(fixed.item, caller)) === undefined) {
    return { variables: {}, mimeType: fixed.definition.mimeType, read: (context) => fixed.definition.handler(context) };
  }
  for (const entry of offer.templates.values()) {
    const variables = entry.template.match(uri);
    if (!variables || (await decide(entry.item, caller)) || !(await mayServe(turn, entry, uri))) continue;
    const { definition } = entry;
    return { variables, mimeType: definition.mimeType, read: (context) => definition.handler(variables, context) };
  }
  return undefined;
}

/** A rule about a URI holds for it under a visible template too. */
export async function mayServe({ caller }: Turn, { item }: TemplateEntry, uri: string): Promise<boolean> {
  const items = spellingsOf(uri).map(
    (name): Item => Object.freeze({ ...item, kind: 'resource', name, alias: item.name }),
  );
  const verdicts = await decideAll(items, (spelling) => decide(spelling, caller));
  return verdicts.every((gate) => gate === undefined);
}

/** An update to a hidden resource must not reach someone for whom a template answers at the same URI. */
export async function mayHearOf(turn: Turn, uri: string): Promise<boolean> {
  const fixed = turn.offer.resources.get(uri);
  return fixed ? (await decide(fixed.item, turn.caller)) === undefined : (await findResource(turn, uri)) !== undefined;
}

export async function readResource(turn: Turn): Promise<object> {
  const { uri } = turn.exchange.params;
  assertNotPaused(turn);
  const found = await findResource(turn, uri);
  if (!found) throw resourceNotFound(uri);

  const asking = await beginAsking(turn, ['resource', uri]);
  const body = await invoke(
    turn,
    { kind: 'resource', name: normalUri(uri), input: found.variables },
    asking,
    found.read,
  );
  if (body === undefined) throw resourceNotFound(uri);
  const { mimeType } = found;
  if (typeof body === 'string') return { contents: [{ uri, mimeType, text: body }] };
  if (body instanceof Uint8Array) return { contents: [{ uri, mimeType, blob: Buffer.from(body).toString('base64') }] };
  return { contents: body };
}

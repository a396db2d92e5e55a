import type { Caller } from '../filter/caller.js';
import { type Entry, entryOf } from '../filter/catalog.js';
import { visibleAmong } from '../filter/gates.js';
import { notFound } from '../filter/names.js';
import { type Lookup, lookUpUris } from '../filter/uris.js';
import { normalUri } from '../policy/uri.js';
import type { Refusal } from '../protocol/errors.js';
import { beginAsking } from './asking.js';
import type { CallContext } from './context.js';
import { invoke } from './invoke.js';
import { refusalBy } from './permission.js';
import type { ResourceEntry, TemplateEntry } from './registry/entries.js';
import type { Turn } from './turn.js';

/** What a template's `permission` says of one of its URIs. */
async function refusalOf(
  caller: Caller,
  context: CallContext,
  { entry, variables }: Lookup,
): Promise<Refusal | undefined> {
  const definition = variables && (entry as TemplateEntry).definition;
  if (!variables || !definition?.permission) return undefined;
  return refusalBy(caller, definition.uriTemplate, () => definition.permission?.(variables, context));
}

/** The values whose URI no template's `permission` refuses. The gates are the filter's business. */
export async function permittedAmong<T>(
  caller: Caller,
  context: CallContext,
  values: readonly T[],
  uriOf: (value: T) => string,
): Promise<T[]> {
  const templates = (await caller.catalog.entries('template')) as TemplateEntry[];
  if (!templates.some(({ definition }) => definition.permission)) return [...values];
  const lookups = await lookUpUris(caller, values.map(uriOf));
  const refusals = await Promise.all(lookups.map((found) => refusalOf(caller, context, found)));
  return values.filter((_, index) => !refusals[index]);
}

function missing({ incoming, decision }: Turn, reason: string): Error {
  decision.reason = reason;
  return notFound({ kind: 'resource', name: incoming.params.uri }, incoming.modern);
}

export async function assertReadable(turn: Turn): Promise<void> {
  const refusal = await refusalOf(turn.caller, turn.context, turn);
  if (refusal) throw missing(turn, refusal.code);
}

/** The fixed resources, and those that the templates which this caller sees list for it. */
export async function listResources(caller: Caller, context: CallContext): Promise<readonly Entry[]> {
  const { catalog } = caller;
  const templates = (await catalog.entries('template')) as TemplateEntry[];
  const listing = await visibleAmong(
    templates.filter(({ definition }) => definition.list),
    caller,
  );
  const lists = await Promise.all(
    listing.map(async ({ definition }) =>
      ((await definition.list?.(context)) ?? []).map((one) =>
        entryOf('resource', one.uri, { mimeType: definition.mimeType, ...one }),
      ),
    ),
  );
  const listed = await permittedAmong(caller, context, lists.flat(), ({ item }) => item.name);
  const fixed = await catalog.entries('resource');
  const taken = new Set(fixed.map(({ item }) => item.name));
  return [...fixed, ...listed.filter(({ item }) => !taken.has(item.name) && taken.add(item.name))];
}

export async function readResource(turn: Turn): Promise<object> {
  const { entry, variables, incoming } = turn;
  const { uri } = incoming.params;
  await assertReadable(turn);

  const asking = await beginAsking(turn, ['resource', uri]);
  const body = await invoke(
    turn,
    { kind: 'resource', name: normalUri(uri), input: variables ?? {} },
    asking,
    (context) =>
      variables
        ? (entry as TemplateEntry).definition.handler(variables, context)
        : (entry as ResourceEntry).definition.handler(context),
  );
  if (body === undefined) throw missing(turn, 'not_found');
  const { mimeType } = (entry as ResourceEntry | TemplateEntry).definition;
  if (typeof body === 'string') return { contents: [{ uri, mimeType, text: body }] };
  if (body instanceof Uint8Array) return { contents: [{ uri, mimeType, blob: Buffer.from(body).toString('base64') }] };
  return { contents: body };
}

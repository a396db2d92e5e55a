import { existsSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import {
  groupBy,
  isObject,
  type JsonObject,
  type LockedItem,
  type Principal,
  SetupError,
  SURFACE_OF,
  type Surface,
  type Surveyed,
} from '@mcp-exposure/probe';
import { z } from 'zod';
import { mapText } from '../credentials/redact.js';
import type { Secrets } from '../credentials/secrets.js';
import { shownPath } from '../files.js';
import { surfaces } from '../select.js';
import { definitionOf, recordOf } from './definition.js';
import { byText, readStored, writeStored } from './file.js';

/** `any` leaves a surface, or one of an item's schemas, unlocked: for what follows live data. */
const any = z.literal('any');
const part = z.union([z.record(z.string(), z.unknown()), any], 'expected an object, or "any"').optional();

const record = z.strictObject({
  annotations: part,
  inputSchema: part,
  outputSchema: part,
  execution: part,
  arguments: z.union([z.array(z.record(z.string(), z.unknown())), any]).optional(),
  template: z.literal(true).optional(),
});

/** An item has a record for each way in which the protocol eras show it. Version 1 has lists of names only. */
const names = z.array(z.string());
const records = z.record(z.string(), z.union([record, z.array(record).min(1)]));
const surface = z.union([names, records, any], 'expected items by name, or "any"').default([]);

export const lockSchema = z.strictObject({
  version: z.literal([1, 2]),
  principals: z.record(
    z.string(),
    z.strictObject({ tools: surface, prompts: surface, resources: surface, abilities: surface }),
  ),
});

export type Lock = z.output<typeof lockSchema>;
type Locked = z.output<typeof surface>;

export const readLock = (file: string): Promise<Lock> => readStored(file, lockSchema, 2);

const lockedFor = ({ principals }: Lock, name: string, surface: Surface): Locked =>
  (Object.hasOwn(principals, name) && principals[name]?.[surface]) || [];

const namesIn = (locked: Exclude<Locked, 'any'>): string[] => (Array.isArray(locked) ? locked : Object.keys(locked));

const recordsIn = (locked: Locked): [string, JsonObject][] =>
  Object.entries(isObject(locked) ? (locked as z.output<typeof records>) : {}).flatMap(([name, ways]) =>
    [ways].flat().map((way): [string, JsonObject] => [name, way]),
  );

/** Text that holds a credential was stored with the credential's stand-in. */
const restored = (text: string, secrets: Secrets): string[] =>
  text.includes('${')
    ? secrets.all
        .filter(({ standIn }) => text.includes(standIn))
        .map(({ standIn, value }) => text.split(standIn).join(value))
    : [];

/** A principal whom the lock does not name may see nothing. */
export function applyLock(principal: Principal, lock: Lock, secrets: Secrets): Principal {
  const locked = surfaces.flatMap((surface) => {
    const allowed = lockedFor(lock, principal.name, surface);
    if (allowed === 'any') return [];
    return [[surface, [...new Set(namesIn(allowed).flatMap((name) => [name, ...restored(name, secrets)]))]]];
  });
  return { ...principal, locked: Object.fromEntries(locked) };
}

const kinds = { tools: 'tool', prompts: 'prompt', resources: 'resource', abilities: 'ability' } as const;

/** Every item that the lock has a record of. A name alone says too little to try it safely. */
export function lockedItems(lock: Lock, secrets: Secrets): LockedItem[] {
  const items = Object.keys(lock.principals).flatMap((principal) =>
    surfaces.flatMap((surface) =>
      recordsIn(lockedFor(lock, principal, surface)).map(([name, record]) => {
        const kind = record.template ? 'template' : kinds[surface];
        return { principal, kind, name, definition: definitionOf(kind, name, record) };
      }),
    ),
  );
  return mapText(items, (text) => restored(text, secrets)[0] ?? text) as LockedItem[];
}

/**
 * Whether a run may do without a principal. The lock can only say what is hidden from those who see less, so the
 * least privileged principal is always needed, and so is an equal, such as another tenant.
 */
export function standsIn(lock: Lock, absent: string, present: readonly Principal[]): boolean {
  const extent = (name: string): number =>
    surfaces.reduce((sum, surface) => sum + new Map(recordsIn(lockedFor(lock, name, surface))).size, 0);
  return present.some(
    ({ name, added }) => !added && Object.hasOwn(lock.principals, name) && extent(name) < extent(absent),
  );
}

/** Why `standsIn` said no. */
export const whyNeeded = ({ version }: Lock): string =>
  version === 1
    ? 'A lock file of version 1 stands in for nobody. Run "mcp-exposure matrix --lock" once with every credential.'
    : 'The lock file stands in only for a principal who sees more than one whose credentials are there.';

/** Keeps what this survey cannot know: principals who were not in it, and what was left unlocked. */
export async function writeLock(
  file: string,
  principals: readonly string[],
  { listed = [], problems }: Pick<Surveyed, 'listed' | 'problems'>,
): Promise<void> {
  if (problems.length > 0)
    throw new SetupError(`${shownPath(file)} was not written, because a list could not be read whole.`);
  const old: Lock = existsSync(file) ? await readLock(file) : { version: 2, principals: {} };
  const entries = new Map<string, unknown>(Object.entries(old.principals));
  for (const principal of principals) {
    const seen = surfaces.map((surface) => {
      const items = listed.filter((item) => item.principal === principal && SURFACE_OF[item.kind] === surface);
      return [surface, rewritten(lockedFor(old, principal, surface), items)];
    });
    entries.set(principal, Object.fromEntries(seen));
  }
  await writeStored(file, {
    version: 2,
    principals: Object.fromEntries([...entries].sort(([a], [b]) => byText(a, b))),
  });
}

function rewritten(old: Locked, items: readonly LockedItem[]): unknown {
  if (old === 'any') return old;
  const before = new Map(recordsIn(old));
  const byName = [...groupBy(items, ({ name }) => name)].sort(([a], [b]) => byText(a, b));
  return Object.fromEntries(
    byName.map(([name, seen]) => {
      const unlocked = Object.entries(before.get(name) ?? {}).filter(([, value]) => value === 'any');
      const ways = seen
        .map((item) => ({ ...recordOf(item), ...Object.fromEntries(unlocked) }))
        .filter((way, index, all) => all.findIndex((other) => isDeepStrictEqual(way, other)) === index);
      return [name, ways.length > 1 ? ways : ways[0]];
    }),
  );
}

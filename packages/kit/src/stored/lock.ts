import { existsSync } from 'node:fs';
import { type Principal, SetupError, type Surface } from '@mcp-exposure/probe';
import { z } from 'zod';
import type { Secrets } from '../credentials/secrets.js';
import { shownPath } from '../files.js';
import type { Surveyed } from '../runner.js';
import { surfaces } from '../select.js';
import { byText, readStored, writeStored } from './file.js';

/** `any` leaves a surface unlocked, for lists that follow live data. */
const names = z.union([z.array(z.string()), z.literal('any')], 'expected a list of names, or "any"').default([]);

export const lockSchema = z.strictObject({
  version: z.literal(1),
  principals: z.record(
    z.string(),
    z.strictObject({ tools: names, prompts: names, resources: names, abilities: names }),
  ),
});

export type Lock = z.output<typeof lockSchema>;

export const readLock = (file: string): Promise<Lock> => readStored(file, lockSchema);

/** A principal whom the lock does not name may see nothing. */
export function applyLock(principal: Principal, lock: Lock, secrets: Secrets): Principal {
  const entry = Object.hasOwn(lock.principals, principal.name) ? lock.principals[principal.name] : undefined;
  // A URI that holds a credential was stored with the credential's stand-in.
  const restored = (name: string): string[] =>
    name.includes('${') ? [name, ...secrets.all.map(({ standIn, value }) => name.split(standIn).join(value))] : [name];
  const locked = surfaces.flatMap((surface) => {
    const allowed = entry?.[surface] ?? [];
    return allowed === 'any' ? [] : [[surface, [...new Set(allowed.flatMap(restored))]]];
  });
  return { ...principal, locked: Object.fromEntries(locked) };
}

/** Keeps what this survey cannot know: principals who were not in it, and surfaces left unlocked. */
export async function writeLock(
  file: string,
  principals: readonly string[],
  { matrix, problems }: Pick<Surveyed, 'matrix' | 'problems'>,
): Promise<void> {
  if (problems.length > 0)
    throw new SetupError(`${shownPath(file)} was not written, because a list could not be read whole.`);
  const entries = new Map(existsSync(file) ? Object.entries((await readLock(file)).principals) : []);
  for (const principal of principals) {
    const seen = (surface: Surface): string[] | 'any' => {
      if (entries.get(principal)?.[surface] === 'any') return 'any';
      const rows = matrix.filter((row) => row.surface === surface && row.visibleTo.includes(principal));
      return [...new Set(rows.map(({ name }) => name))].sort();
    };
    entries.set(principal, {
      tools: seen('tools'),
      prompts: seen('prompts'),
      resources: seen('resources'),
      abilities: seen('abilities'),
    });
  }
  await writeStored(file, { principals: Object.fromEntries([...entries].sort(([a], [b]) => byText(a, b))) });
}

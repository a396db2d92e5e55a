// A folder of settings says whose it is, so that an owner who has moved or been renamed finds it again.
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

const FILE = 'label.json';

export function readLabel<Label>(folder: string): Label | undefined {
  const file = join(folder, FILE);
  if (!existsSync(file)) return undefined;
  try {
    return JSON.parse(readFileSync(file, 'utf8'));
  } catch (cause) {
    throw new Error(`Cannot read ${file}: ${(cause as Error).message}`, { cause });
  }
}

export function writeLabel(folder: string, fields: object): void {
  const label = JSON.stringify({ version: 1, ...fields });
  if (label === JSON.stringify(readLabel(folder))) return;
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const draft = join(folder, `${FILE}.${process.pid}.tmp`);
  writeFileSync(draft, label, { flush: true });
  renameSync(draft, join(folder, FILE));
}

/** Unless the folder exists, the latest one beside it that a predecessor left takes its place. */
export function inherit<Label>(folder: string, isPredecessor: (label: Label) => boolean): void {
  const parent = dirname(folder);
  if (existsSync(folder) || !existsSync(parent)) return;
  try {
    const [latest] = readdirSync(parent)
      .map((name) => join(parent, name))
      .filter((other) => isLabelled(other, isPredecessor))
      .sort((one, other) => statSync(other).mtimeMs - statSync(one).mtimeMs);
    if (latest) renameSync(latest, folder);
  } catch (error) {
    // Another process of the same application may have been first.
    if (!existsSync(folder)) throw error;
  }
}

/** One application's damaged label must not stop all the others. */
function isLabelled<Label>(folder: string, test: (label: Label) => boolean): boolean {
  try {
    const label = readLabel<Label>(folder);
    return label !== undefined && test(label);
  } catch {
    return false;
  }
}

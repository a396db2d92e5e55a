import { shownPath } from '../files.js';
import { printableJson } from '../reporters/printable.js';
import { storedPath } from '../stored/file.js';
import { writeLock } from '../stored/lock.js';
import { exitCodes, type Invocation } from './invocation.js';
import { matrixTable, survey } from './survey.js';
import { loadTarget, type TargetFlags } from './target.js';
import { print, tell } from './terminal.js';

export async function matrixCommand(
  flags: TargetFlags & { format: 'pretty' | 'json'; lock?: boolean },
  invocation: Invocation,
): Promise<number> {
  const loaded = await loadTarget(flags, invocation);
  const { principals, matrix, listed, problems } = await survey(loaded, invocation);
  const lockFile = flags.lock && storedPath('lock', loaded);
  if (lockFile) await writeLock(lockFile, principals, { listed, problems });
  await print(
    flags.format === 'json'
      ? `${printableJson({ version: 1, principals, matrix, problems })}\n`
      : matrixTable(principals, matrix),
  );
  if (lockFile) await tell(`Wrote ${shownPath(lockFile)}. Commit it: check now fails when a principal sees more.`);
  return problems.length > 0 ? exitCodes.inconclusive : exitCodes.pass;
}

import { SetupError } from '@mcp-exposure/probe';
import type { Loaded } from '../config/load.js';
import { printableJson } from '../reporters/printable.js';
import { allChecks, selectChecks } from '../select.js';
import { activePath } from '../stored/file.js';
import { readLock } from '../stored/lock.js';
import { exitCodes, type Invocation } from './invocation.js';
import type { Output } from './outputs.js';
import { survey } from './survey.js';
import { print, table } from './terminal.js';

const headings = {
  valid: 'Would be called with valid arguments',
  invalid: 'Would be called with invalid arguments only',
  none: 'Would not be called',
};

/** Lists what a run may call. It sends list requests only, and runs no hook. */
export async function dryRun(loaded: Loaded, outputs: readonly Output[], invocation: Invocation): Promise<number> {
  if (outputs.some(({ format, file }) => file !== undefined || (format !== 'pretty' && format !== 'json')))
    throw new SetupError('--dry-run prints to stdout, as pretty or json.');
  const checks = selectChecks(allChecks(loaded), loaded.config).map(({ id }) => id);
  const lockFile = activePath('lock', loaded);
  const lock = lockFile ? await readLock(lockFile) : undefined;
  const { plan, calls, problems, matrix } = await survey(loaded, invocation, { lock, callNothing: true });
  const hooks = Object.keys(plan.hooks);

  const sections = Object.entries(headings).flatMap(([kind, heading]) => {
    const rows = calls.filter((call) => call.calls === kind).map(({ surface, name, why }) => ['', surface, name, why]);
    return rows.length > 0 ? `${heading} (${rows.length}):\n${table(rows)}` : [];
  });
  const notes = [
    `Nothing was called. With calls: ${plan.calls}, a run calls at most the above, and names that do not exist.`,
    'It also gets prompts and reads resources.',
    ...(matrix.some(({ name }) => name === plan.abilities.discover)
      ? [`Abilities are not shown, because listing them means calling ${plan.abilities.discover}.`]
      : []),
    ...(hooks.length > 0 ? [`It may use these hooks: ${hooks.join(', ')}.`] : []),
  ];
  await print(
    outputs[0]?.format === 'json'
      ? `${printableJson({ version: 1, checks, calls, hooks, problems })}\n`
      : [...sections, table(notes.map((note) => [note]))].join('\n'),
  );
  return problems.length > 0 ? exitCodes.inconclusive : exitCodes.pass;
}

import { SetupError, type Writers } from '@mcp-exposure/probe';
import { type CheckOptions, run } from '../check.js';
import { storedPath } from '../stored/file.js';
import { dryRun } from './dry-run.js';
import { exitCodes, type Invocation } from './invocation.js';
import { type OutputFlag, pairOutputs, prepareOutputs, writeOutputs } from './outputs.js';
import { askAboutWriters, canAsk } from './questions.js';
import { loadTarget, type TargetFlags } from './target.js';
import { tell } from './terminal.js';

interface CheckFlags extends TargetFlags, Omit<CheckOptions, 'signal' | 'onProgress'> {
  outputs: OutputFlag[];
  writeBaseline?: string;
  dryRun?: boolean;
  verbose?: boolean;
}

export async function checkCommand(flags: CheckFlags, invocation: Invocation): Promise<number> {
  const accept = flags.writeBaseline?.trim();
  if (accept === '') throw new SetupError('--write-baseline needs the reason why these findings are accepted.');
  const outputs = pairOutputs(flags.outputs);
  const loaded = await loadTarget(flags, invocation);
  if (flags.dryRun) return dryRun(loaded, outputs, invocation);

  await prepareOutputs(outputs, [loaded.file, storedPath('lock', loaded), storedPath('baseline', loaded)]);
  const ask = canAsk() ? (writers: Writers) => askAboutWriters(writers, invocation.signal) : undefined;
  const report = await run(loaded, invocation.secrets, { ...invocation, ask, accept });
  invocation.clearProgress();
  await writeOutputs(outputs, report, flags.verbose);
  if (accept) await tell(`Wrote ${report.baseline}. Commit it.`);
  return exitCodes[report.status];
}

// One kit run or one replay, in a fresh process as a user's would be. Loading modules is left out of both.
import { check } from 'mcp-exposure';
import { answerParent, cpuMs } from './child.js';
import type { Cost } from './compare.js';
import { replay } from './replay.js';
import type { Recording } from './servers/recorder.js';

async function timed(run: () => Promise<void>): Promise<Cost & { peakBytes: number }> {
  const [cpu, wall] = [cpuMs(), performance.now()];
  await run();
  return { cpu: cpuMs() - cpu, wall: performance.now() - wall, peakBytes: process.resourceUsage().maxRSS * 1024 };
}

async function runKit(url: string): Promise<void> {
  const as = (caller: string): { headers: Record<string, string> } => ({
    headers: { Authorization: `Bearer ${caller}` },
  });
  const report = await check({ url, principals: { admin: as('admin'), viewer: as('viewer') } }, { seed: 1 });
  const open = report.checks.filter(({ status }) => status === 'fail' || status === 'inconclusive');
  if (report.status !== 'pass') throw new Error(`The kit did not pass: ${report.reason ?? JSON.stringify(open)}`);
}

const methods = {
  kit: (url: string): ReturnType<typeof timed> => timed(() => runKit(url)),
  replay: ({ url, recording }: { url: string; recording: Recording }): Promise<Cost> =>
    timed(() => replay(url, recording)),
};
export type DriverMethods = typeof methods;
answerParent(methods);

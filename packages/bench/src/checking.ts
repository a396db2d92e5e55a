import { type Child, startChild } from './child.js';
import { type Comparison, type Cost, compare } from './compare.js';
import type { DriverMethods } from './driver.js';
import type { Kind } from './servers/main.js';
import type { Recording } from './servers/recorder.js';
import { type RunningServer, startServer } from './serving.js';

/** The cost of a whole run: the driver's CPU time and the server's together. */
async function drive<Result extends Cost>(
  server: RunningServer,
  run: (driver: Child<DriverMethods>, url: string) => Promise<Result>,
): Promise<Result> {
  await using driver = await startChild<DriverMethods>('./driver.js');
  const before = await server.ask('cpuMs');
  const result = await run(driver, await server.ask('url'));
  return { ...result, cpu: result.cpu + (await server.ask('cpuMs')) - before };
}

const runKit = (server: RunningServer): Promise<Cost & { peakBytes: number }> =>
  drive(server, (driver, url) => driver.ask('kit', url));

/** On a server of its own, so that recording slows no measured run. */
async function recordKit(tools: number, kind: Kind = 'adapter'): Promise<Recording> {
  await using server = await startServer(kind, tools);
  await server.ask('record');
  await runKit(server);
  return await server.ask('recording');
}

export async function kitVsReplay(tools: number, rounds: number): Promise<Comparison[]> {
  const recording = await recordKit(tools);
  await using server = await startServer('adapter', tools);
  const runReplay = (): Promise<Cost> => drive(server, (driver, url) => driver.ask('replay', { url, recording }));
  await runReplay();
  const what = `${tools} tools, ${recording.requests.length} requests`;
  return [await compare(what, rounds, { ours: () => runKit(server), theirs: runReplay })];
}

/** Also gives the most memory that the kit's process held in any of the larger runs. */
export async function kitGrowth(
  tools: number,
  rounds: number,
): Promise<{ comparisons: Comparison[]; peakBytes: number }> {
  await using big = await startServer('adapter', 10 * tools);
  await using small = await startServer('adapter', tools);
  let peakBytes = 0;
  const comparison = await compare(`${10 * tools} tools, against ${tools}`, rounds, {
    async ours() {
      const run = await runKit(big);
      peakBytes = Math.max(peakBytes, run.peakBytes);
      return run;
    },
    theirs: () => runKit(small),
  });
  return { comparisons: [comparison], peakBytes };
}

/** How many requests a default run sends as two principals in one era, as the server counts them. */
export async function kitRequests(sizes: readonly number[]): Promise<Record<number, number>> {
  const counts: Record<number, number> = {};
  for (const tools of sizes) counts[tools] = (await recordKit(tools, 'SDK 1 guarded')).requests.length;
  return counts;
}

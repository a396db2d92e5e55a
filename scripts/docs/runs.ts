import { readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { check, type Report } from 'mcp-exposure';
import pLimit from 'p-limit';
import { type Fault, faults, startFaulty } from '../../fixtures/dist/faulty/index.js';
import { targets } from '../../fixtures/dist/peers/index.js';
import type { Started } from '../../fixtures/dist/peers/target.js';
import { startReference } from '../../fixtures/dist/reference/index.js';

export const SEED = 1;

/** A fault, and the report of the one check that must catch it. */
export interface FaultRun {
  fault: Fault;
  report: Report;
}

/** A server, and the report of every check. */
export interface ServerRun {
  name: string;
  report: Report;
}

const run = ({ config, close }: Started, only?: string): Promise<Report> =>
  check(config, { only, seed: SEED }).finally(close);

// Much of a run is waiting for something that must not come.
const limit = pLimit(4);

export const runFaults = (): Promise<FaultRun[]> =>
  limit.map(faults, async (fault) => ({
    fault,
    report: await run(await startFaulty({ faults: [fault] }), fault.trips),
  }));

/** Servers that need more than `npm ci` are run by their own scripts, which leave reports in `$EXPOSURE_REPORTS`. */
function earlierRuns(folder = process.env.EXPOSURE_REPORTS): ServerRun[] {
  if (!folder) return [];
  return readdirSync(folder).map((file) => ({
    name: basename(file, '.json'),
    report: JSON.parse(readFileSync(join(folder, file), 'utf8')),
  }));
}

export async function runServers(): Promise<ServerRun[]> {
  const servers = [
    { name: 'The bundled server, with no fault switched on', start: startFaulty },
    { name: "The adapter's reference server, with its hooks", start: startReference },
    ...targets,
  ];
  const runs = await limit.map(servers, async ({ name, start }) => ({ name, report: await run(await start()) }));
  return [...runs, ...earlierRuns()];
}

// Usage: npm run bench -- [--json] [--only NAME]... [--smoke]
import { availableParallelism, cpus } from 'node:os';
import { parseArgs } from 'node:util';
import { kitGrowth, kitRequests, kitVsReplay } from './checking.js';
import type { Comparison } from './compare.js';
import { gatewayCallGrowth, gatewayHeapOver, gatewayVsBareProxy, gatewayVsFastestPeer } from './gateway/index.js';
import { heapOver } from './heap.js';
import { callGrowth, type Effort, guardVsUnguarded, listVsFastestPeer, listVsMcpServer } from './serving.js';
import { type RatioName, type Results, render } from './table.js';

const { values } = parseArgs({
  options: { json: { type: 'boolean' }, only: { type: 'string', multiple: true }, smoke: { type: 'boolean' } },
});

// A smoke run shows that everything still works and agrees. Its figures mean nothing.
const effort: Effort = values.smoke
  ? { rounds: 1, roundMs: 1, warmUpMs: 1, tools: [8, 16] }
  : { rounds: 11, roundMs: 250, warmUpMs: 4000, tools: [160, 10_000] };
const kit = values.smoke ? { tools: 4, rounds: 1 } : { tools: 1000, rounds: 3 };
const load = values.smoke ? { requests: 200, principals: 10 } : { requests: 100_000, principals: 1000 };

const results: Results = {
  ratios: {},
  comparisons: {},
  memory: {},
  machine: `Node ${process.versions.node} on ${availableParallelism()} cores of ${cpus()[0]?.model}`,
  seconds: 0,
};
const megabytes = (bytes: number): number => bytes / 1e6;

const STEPS: Record<RatioName | 'kitRequests' | 'heap', () => Promise<Comparison[]>> = {
  listVsMcpServer: () => listVsMcpServer(effort),
  listVsFastestPeer: () => listVsFastestPeer(effort),
  callGrowth: () => callGrowth(effort),
  guardVsUnguarded: () => guardVsUnguarded(effort),
  gatewayVsBareProxy: () => gatewayVsBareProxy(effort),
  gatewayVsFastestPeer: () => gatewayVsFastestPeer(effort),
  gatewayCallGrowth: () => gatewayCallGrowth(effort),
  kitVsReplay: () => kitVsReplay(kit.tools, kit.rounds),
  async kitGrowth() {
    const { comparisons, peakBytes } = await kitGrowth(kit.tools, kit.rounds);
    results.memory.kitPeakMB = megabytes(peakBytes);
    return comparisons;
  },
  async kitRequests() {
    results.requests = await kitRequests(values.smoke ? [4] : [8, 160]);
    return [];
  },
  async heap() {
    results.memory.adapterHeapMB = (await heapOver(load.requests, load.principals)).map(megabytes);
    results.memory.gatewayHeapMB = (await gatewayHeapOver(load.requests, load.principals)).map(megabytes);
    return [];
  },
};

const { only = Object.keys(STEPS) } = values;
const unknown = only.find((name) => !Object.hasOwn(STEPS, name));
if (unknown !== undefined) {
  console.error(`There is no benchmark "${unknown}". Use: ${Object.keys(STEPS).join(', ')}.`);
  process.exit(2);
}

for (const name of only as (keyof typeof STEPS)[]) {
  console.error(`Measuring ${name}`);
  const comparisons = await STEPS[name]();
  if (name === 'heap' || name === 'kitRequests') continue;
  results.comparisons[name] = comparisons;
  results.ratios[name] = Math.max(...comparisons.map(({ ratio }) => ratio));
  console.error(`  ${results.ratios[name].toPrecision(3)}`);
}
results.seconds = Math.round(process.uptime());
console.log(values.json ? JSON.stringify(results, null, 2) : render(results));

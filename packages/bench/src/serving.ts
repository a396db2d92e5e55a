import { isDeepStrictEqual } from 'node:util';
import { type Child, startChild } from './child.js';
import { type Ask, connect, type Era } from './client.js';
import { type Comparison, type Cost, compare } from './compare.js';
import { ARGUMENTS, toolName } from './servers/catalog.js';
import type { Kind, ServerMethods } from './servers/main.js';

/** How long to measure. */
export interface Effort {
  rounds: number;
  /** How long one side sends requests in a round. */
  roundMs: number;
  /** How long both sides are sent requests beforehand, so that their code is compiled. */
  warmUpMs: number;
  /** The usual and the large number of tools. */
  tools: [number, number];
}

export type RunningServer = Child<ServerMethods>;

export const startServer = (kind: Kind, tools: number): Promise<RunningServer> =>
  startChild('./servers/main.js', kind, String(tools));

const LIST: Ask = ['tools/list'];
const call = (index: number): Ask => ['tools/call', { name: toolName(index), arguments: ARGUMENTS }];
const CALLS = [0, 1, 2, 4].map(call);

interface Workload {
  era: Era;
  caller: string;
  asks: Ask[];
}

/** What must agree. Servers differ in the keywords with which they decorate a schema, and in `_meta`. */
function essence(bytes: Buffer): unknown {
  const { result } = JSON.parse(bytes.toString());
  if (!result || result.isError) throw new Error(`A request failed: ${bytes}`);
  type Listed = { name: string; description: string; inputSchema: Record<string, unknown> };
  const tools = result.tools as Listed[] | undefined;
  return (
    tools?.map(({ name, description, inputSchema }) => [
      name,
      description,
      inputSchema.properties,
      inputSchema.required,
    ]) ?? result.content
  );
}

/** Gives a server's answers to a workload, and a way to measure what one request of it costs that server. */
async function prepare(
  server: RunningServer,
  { era, caller, asks }: Workload,
  { roundMs, warmUpMs }: Effort,
): Promise<{ answers: unknown[]; round(): Promise<Cost> }> {
  const client = await connect(await server.ask('url'), caller, era);
  const first: Buffer[] = [];
  for (const ask of asks) first.push(await client.send(ask));

  async function round(ms = roundMs): Promise<Cost> {
    const before = await server.ask('cpuMs');
    const started = performance.now();
    let sent = 0;
    do {
      for (const [index, ask] of asks.entries()) {
        // Only the id may differ, and it only grows. Parsing each answer would take the CPU from the server.
        const grown = (await client.send(ask)).length - Number(first[index]?.length);
        if (grown < 0 || grown > 6) throw new Error(`The answer to ${ask[0]} changed during the run.`);
      }
      sent += asks.length;
    } while (performance.now() - started < ms);
    const wall = (performance.now() - started) / sent;
    return { cpu: ((await server.ask('cpuMs')) - before) / sent, wall };
  }
  await round(warmUpMs);
  return { answers: first.map(essence), round };
}

/** Sends one workload to two servers. Throws if they answer it differently. */
async function race(
  what: string,
  [ours, theirs]: [RunningServer, RunningServer],
  workload: Workload,
  effort: Effort,
): Promise<Comparison> {
  const [a, b] = await Promise.all([prepare(ours, workload, effort), prepare(theirs, workload, effort)]);
  if (!isDeepStrictEqual(a.answers, b.answers)) throw new Error(`${what}: the two sides gave different answers.`);
  return compare(what, effort.rounds, { ours: a.round, theirs: b.round });
}

async function listAgainst(peers: [Kind, Era][], tools: number, effort: Effort): Promise<Comparison[]> {
  await using adapter = await startServer('adapter', tools);
  const comparisons: Comparison[] = [];
  for (const [kind, era] of peers) {
    await using peer = await startServer(kind, tools);
    const workload = { era, caller: 'viewer', asks: [LIST] };
    comparisons.push(await race(`${tools} tools, against ${kind}`, [adapter, peer], workload, effort));
  }
  return comparisons;
}

export function listVsMcpServer(effort: Effort): Promise<Comparison[]> {
  return listAgainst([['SDK 2 McpServer', '2026-07-28']], effort.tools[0], effort);
}

/** Each peer is met in its own era. */
export async function listVsFastestPeer(effort: Effort): Promise<Comparison[]> {
  const peers: [Kind, Era][] = [
    ['SDK 2 low-level', '2026-07-28'],
    ['SDK 1 low-level', '2025-11-25'],
    ['fastmcp', '2025-11-25'],
  ];
  const [usual, large] = effort.tools;
  return [...(await listAgainst(peers, usual, effort)), ...(await listAgainst(peers, large, effort))];
}

export async function callGrowth(effort: Effort): Promise<Comparison[]> {
  const [usual, large] = effort.tools;
  await using big = await startServer('adapter', large);
  await using small = await startServer('adapter', usual);
  const workload: Workload = { era: '2026-07-28', caller: 'viewer', asks: CALLS };
  return [await race(`${large} tools, against ${usual}`, [big, small], workload, effort)];
}

/** The admin calls, so that the guard decides every tool and saves no work by hiding one. */
export async function guardVsUnguarded(effort: Effort): Promise<Comparison[]> {
  const comparisons: Comparison[] = [];
  for (const [sdk, era] of [
    ['SDK 1', '2025-11-25'],
    ['SDK 2', '2026-07-28'],
  ] as const) {
    await using guarded = await startServer(`${sdk} guarded`, effort.tools[0]);
    await using bare = await startServer(`${sdk} McpServer`, effort.tools[0]);
    const workload = { era, caller: 'admin', asks: [LIST, ...CALLS] };
    // An `McpServer` answers few requests in the usual time: too few to finish compiling, or to even out collections.
    const longer = { ...effort, roundMs: 2 * effort.roundMs, warmUpMs: 2 * effort.warmUpMs };
    comparisons.push(await race(`${sdk}, one list to four calls`, [guarded, bare], workload, longer));
  }
  return comparisons;
}

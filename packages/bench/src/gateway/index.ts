import { fileURLToPath } from 'node:url';
import { type Child, startChild } from '../child.js';
import { type Ask, type Client, connect } from '../client.js';
import { type Comparison, type Cost, compare } from '../compare.js';
import { ARGUMENTS, toolName } from '../servers/catalog.js';
import type { Effort } from '../serving.js';
import type { Kind, ProxyMethods } from './proxy.js';
import type { UpstreamMethods } from './upstream.js';

const callOf = (index: number): Ask => ['tools/call', { name: toolName(index), arguments: ARGUMENTS }];
const CALLS = [0, 1, 2, 4].map(callOf);
const MIX: Ask[] = [['tools/list'], ...CALLS];

type Running = Child<ProxyMethods>;
type Side = [kind: Kind, transport: 'http' | 'stdio', tools: number];

/** A proxy with an upstream of its own. The gateway has a policy: a pattern, the read-only mark, a deny and a rule. */
async function start([kind, transport, tools]: Side, callers = 1): Promise<Running> {
  const script = fileURLToPath(new URL('upstream.js', import.meta.url));
  const upstream =
    transport === 'http' ? await startChild<UpstreamMethods>('./gateway/upstream.js', 'http', `${tools}`) : undefined;
  const target = upstream ? [await upstream.ask('url')] : [process.execPath, script, 'stdio', `${tools}`];
  const proxy = await startChild<ProxyMethods>('./gateway/proxy.js', kind, `${callers}`, ...target);
  return {
    ask: proxy.ask,
    async [Symbol.asyncDispose]() {
      await proxy[Symbol.asyncDispose]();
      await upstream?.[Symbol.asyncDispose]();
    },
  };
}

/** Searched and not parsed, which would take the CPU from the proxy. */
async function served(client: Client, ask: Ask): Promise<void> {
  const answer = await client.send(ask);
  if (!answer.includes(ask[0] === 'tools/list' ? toolName(7) : 'Found tea'))
    throw new Error(`${ask[0]} failed: ${answer}`);
}

async function costOf(proxy: Running, asks: Ask[], { roundMs, warmUpMs }: Effort): Promise<() => Promise<Cost>> {
  const client = await connect(await proxy.ask('url'), 'viewer-0', '2025-11-25');
  async function over(ms: number, least = 1): Promise<Cost> {
    const [cpu, wall] = [await proxy.ask('cpuMs'), performance.now()];
    let count = 0;
    for (; count < least || performance.now() < wall + ms; count += asks.length) {
      for (const ask of asks) await served(client, ask);
    }
    return { wall: (performance.now() - wall) / count, cpu: ((await proxy.ask('cpuMs')) - cpu) / count };
  }
  // By count too, since on a slow machine the time would pass before the code is compiled.
  await over(warmUpMs, 2 * warmUpMs);
  return () => over(roundMs);
}

async function versus(what: string, sides: [Side, Side], asks: Ask[], effort: Effort): Promise<Comparison> {
  await using gateway = await start(sides[0]);
  await using other = await start(sides[1]);
  const [ours, theirs] = await Promise.all([costOf(gateway, asks, effort), costOf(other, asks, effort)]);
  return await compare(what, effort.rounds, { ours, theirs });
}

async function against(peers: [Kind, Side[1]][], effort: Effort): Promise<Comparison[]> {
  const [tools] = effort.tools;
  const comparisons: Comparison[] = [];
  for (const [kind, transport] of peers) {
    const sides: [Side, Side] = [
      ['gateway', transport, tools],
      [kind, transport, tools],
    ];
    comparisons.push(await versus(`${tools} tools over ${transport}, against ${kind}`, sides, MIX, effort));
  }
  return comparisons;
}

export const gatewayVsBareProxy = (effort: Effort): Promise<Comparison[]> => against([['bare proxy', 'http']], effort);

export const gatewayVsFastestPeer = (effort: Effort): Promise<Comparison[]> =>
  against(
    [
      ['passthrough-mcp-server', 'http'],
      ['supergateway', 'stdio'],
      ['mcp-proxy', 'stdio'],
    ],
    effort,
  );

export async function gatewayCallGrowth(effort: Effort): Promise<Comparison[]> {
  const [usual, large] = effort.tools;
  const sides: [Side, Side] = [
    ['gateway', 'http', large],
    ['gateway', 'http', usual],
  ];
  return [await versus(`${large} tools against ${usual}`, sides, CALLS, effort)];
}

/** The gateway's live heap, in bytes, after each tenth of the requests. Half of the callers hold a session. */
export async function gatewayHeapOver(requests: number, callers: number): Promise<number[]> {
  await using gateway = await start(['gateway', 'http', 160], callers);
  const url = await gateway.ask('url');
  const clients: Client[] = [];
  while (clients.length < callers) {
    clients.push(await connect(url, `viewer-${clients.length}`, clients.length % 2 ? '2025-11-25' : '2026-07-28'));
  }
  // With a hidden tool and a missing one, so that refusals count too.
  const asks = [...MIX, callOf(3), callOf(99_999)];
  const samples: number[] = [];
  for (let sent = 0; samples.length < 10; samples.push(await gateway.ask('liveHeap'))) {
    const until = (requests * (samples.length + 1)) / 10;
    const lanes = Array.from({ length: 8 }, async () => {
      while (sent++ < until) await clients[sent % callers]?.send(asks[sent % asks.length] as Ask);
    });
    await Promise.all(lanes);
  }
  return samples;
}

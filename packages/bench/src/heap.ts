import { once } from 'node:events';
import { type Ask, type Client, connect } from './client.js';
import { ARGUMENTS, toolName } from './servers/catalog.js';
import { startServer } from './serving.js';

const SAMPLES = 10;
const AT_ONCE = 8;

const call = (index: number, input: object = ARGUMENTS): Ask => [
  'tools/call',
  { name: toolName(index), arguments: input, _meta: { progressToken: 1 } },
];

async function abandonWhileSending(client: Client): Promise<void> {
  const { outgoing, body } = client.prepare(call(0));
  await new Promise((resolve) => outgoing.on('error', resolve).write(body.slice(0, body.length / 2), resolve));
  outgoing.destroy();
}

/** The handler reports progress, which starts the answer, and then waits. */
async function abandonWhileRunning(client: Client): Promise<void> {
  const { outgoing, body } = client.prepare(call(0, { query: 'slowly' }));
  await once(outgoing.end(body), 'response');
  outgoing.destroy();
}

/** Of every 20 requests, 2 are abandoned, 2 are lists, and the rest are calls, some of them refused. */
function step(client: Client, index: number): Promise<unknown> {
  if (index % 20 === 0) return abandonWhileSending(client);
  if (index % 20 === 10) return abandonWhileRunning(client);
  return client.send(index % 10 === 5 ? ['tools/list'] : call(index % 160));
}

/** The adapter's live heap, in bytes, after each tenth of the requests. Half of the principals hold a session. */
export async function heapOver(requests: number, principals: number): Promise<number[]> {
  await using server = await startServer('adapter', 160);
  const url = await server.ask('url');
  const clients: Client[] = [];
  for (let index = 0; index < principals; index++) {
    clients.push(
      await connect(url, `${index % 3 ? 'viewer' : 'admin'}-${index}`, index % 2 ? '2025-11-25' : '2026-07-28'),
    );
  }

  const samples: number[] = [];
  let sent = 0;
  for (let sample = 1; sample <= SAMPLES; sample++) {
    const sender = async (): Promise<void> => {
      while (sent < (requests * sample) / SAMPLES) {
        const index = sent++;
        // Shifted on each pass, so that every principal makes every kind of request.
        await step(clients[(index + Math.floor(index / principals)) % principals] as Client, index);
      }
    };
    await Promise.all(Array.from({ length: AT_ONCE }, sender));
    samples.push(await server.ask('liveHeap'));
  }
  return samples;
}

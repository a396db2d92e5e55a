import { fork } from 'node:child_process';
import { on, once } from 'node:events';
import { request } from 'node:http';
import { pipeline } from 'node:stream';
import { listen } from '../../../../fixtures/src/sdk/listen.js';
import { stop } from './processes.js';

export async function startReplica(redisUrl) {
  const child = fork(new URL('replica.js', import.meta.url), [redisUrl], { execArgv: [] });
  const [url] = await once(child, 'message');
  let calls = 0;

  async function ask(method, ...input) {
    const id = calls++;
    child.send({ id, method, input });
    for await (const [answer] of on(child, 'message')) {
      if (answer.id !== id) continue;
      if (answer.error) throw new Error(answer.error);
      return answer.result;
    }
  }
  return { url, ask, stop: () => stop(child) };
}

/** Sends each request to the next replica in turn. */
export async function startProxy(replicas) {
  const served = replicas.map(() => 0);
  let turn = 0;
  const proxy = await listen((incoming, outgoing) => {
    const index = turn++ % replicas.length;
    served[index] += 1;
    const { method, url: path, headers } = incoming;
    const upstream = request(replicas[index].url, { method, path, headers }, (answer) => {
      outgoing.writeHead(answer.statusCode, answer.headers).flushHeaders();
      pipeline(answer, outgoing, () => {});
    });
    upstream.on('error', () => outgoing.destroy());
    outgoing.on('close', () => outgoing.writableFinished || upstream.destroy());
    incoming.pipe(upstream);
  });
  return { ...proxy, served };
}

/** The kit's hooks. What goes through the store is done on one replica; what a process holds is asked of each. */
export function hooksOf(replicas) {
  const each = (method, ...input) => Promise.all(replicas.map(({ ask }) => ask(method, ...input)));
  const first = (method) => (input) => replicas[0].ask(method, input);
  return {
    policy: first('policy'),
    pause: first('pause'),
    touch: first('touch'),
    target: async () => (await each('target'))[0],
    async effects() {
      const total = {};
      for (const [name, runs] of (await each('effects')).flatMap(Object.entries))
        total[name] = (total[name] ?? 0) + runs;
      return total;
    },
  };
}

import { readFileSync } from 'node:fs';
import { expect, test, vi } from 'vitest';
import { CHILD, clientOf, connect, ERAS, eventually, start } from './harness.js';

const config = (limits) => ({
  upstream: { command: CHILD, env: { MODE: 'shared' } },
  callers: {
    ada: { token: 'ada', roles: ['all'], upstream: { env: { MODE: 'ada', API_KEY: 'adas-own-key' } } },
    bot: { token: 'bot', roles: ['all'] },
  },
  roles: { all: { tools: ['*'], resources: ['*'] } },
  limits,
});
const answerOf = async (client, tool = 'facts') => JSON.parse((await client.call(tool)).result.content[0].text);

function isRunning(pid) {
  try {
    process.kill(pid, 0);
    // In a container, nobody may reap an orphan.
    return process.platform !== 'linux' || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}

test.for(ERAS)(
  "in %s each caller has a child of its own, with its own environment and none of the gateway's",
  async (era) => {
    vi.stubEnv('ADA_TOKEN', 'ada');
    const { url } = await start(config());
    const clients = [await connect(url, 'ada', era), await connect(url, 'bot', era)];
    const [ada, bot] = await Promise.all(clients.map((client) => answerOf(client)));
    expect(ada.pid).not.toBe(bot.pid);
    expect((await answerOf(clients[0])).pid).toBe(ada.pid);
    expect([ada.env.MODE, ada.env.API_KEY, bot.env.MODE, bot.env.API_KEY]).toEqual([
      'ada',
      '[redacted]',
      'shared',
      undefined,
    ]);
    expect([bot.env.ADA_TOKEN, bot.env.PATH]).toEqual([undefined, process.env.PATH]);
  },
);

test('a crash is a 502, and the next child is told what the last one was, but for the call', async () => {
  const ada = await connect((await start(config())).url, 'ada');
  await ada.ask('logging/setLevel', { level: 'debug' });
  await ada.ask('resources/subscribe', { uri: 'doc://a' });
  expect(await ada.call('crash')).toMatchObject({
    status: 502,
    error: { message: expect.stringContaining('not sent again') },
  });
  expect((await answerOf(ada)).heard.filter((method) => !method.endsWith('/list'))).toEqual([
    'initialize',
    'notifications/initialized',
    'logging/setLevel',
    'resources/subscribe',
    'tools/call',
  ]);
  expect([(await ada.call('garble')).status, (await ada.call('flood')).status]).toEqual([502, 502]);
  expect(await ada.call('chatter')).toMatchObject({ before: [{ params: { data: 'working' } }], result: {} });
});

test('a command that does not exist is a 502, and the log names it', async () => {
  const { url, logs } = await start({ upstream: { command: ['no-such-mcp-server'] } });
  expect((await clientOf(url).ask('initialize', { protocolVersion: ERAS[0] })).status).toBe(502);
  expect(logs.at(-1).message).toContain('"no-such-mcp-server" did not start');
});

test("children are bounded: an idle one makes room, a busy one does not, and no caller takes another's", async () => {
  const { url } = await start(config({ children: 2, childrenPerCaller: 1 }));
  const [ada, bot] = [await connect(url, 'ada'), await connect(url, 'bot')];
  const [adas, bots] = [await answerOf(ada), await answerOf(bot)];
  const again = await connect(url, 'bot');
  expect([isRunning(adas.pid), isRunning(bots.pid)]).toEqual([true, false]);
  await again.hear();
  expect((await bot.call('facts')).status).toBe(503);
});

test('an idle child is ended, and its session goes on with another', async () => {
  const ada = await connect((await start(config({ idleSeconds: 0.3 }))).url, 'ada');
  const { pid } = await answerOf(ada);
  await eventually(() => expect(isRunning(pid)).toBe(false));
  expect((await answerOf(ada)).pid).not.toBe(pid);
});

test('a child that ignores signals is gone when the gateway stops, and so is what it started', async () => {
  const { url, gateway } = await start(config());
  const { pid, helper } = await answerOf(await connect(url, 'ada'), 'resist');
  await gateway.close();
  expect(isRunning(pid)).toBe(false);
  await eventually(() => expect(isRunning(helper)).toBe(false));
});

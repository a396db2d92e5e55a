import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { bare, CALL, calls, events, result, stage } from './stage.js';

const hangUp = () => Promise.reject(new Error('hung up'));
const error = (id, status) => Response.json({ jsonrpc: '2.0', id, error: { code: -1, message: 'No' } }, { status });

test.for([
  ['a 502', () => bare(502), 'unavailable'],
  ['a 503 with a JSON-RPC error', ({ id }) => error(id, 503), 'unavailable'],
  ['a 503 with Retry-After', () => bare(503, { 'retry-after': '0' }), 'unavailable'],
  ['a 504', () => bare(504), 'unavailable'],
  ['a hang-up', hangUp, 'dropped'],
  ['a stream without an answer', () => events(': nothing'), 'dropped'],
  ['another id', () => result({ id: 99 }), 'crossed'],
  ['another id on a stream', () => events('data: {"id":99,"result":{}}'), 'crossed'],
  ['no id', () => error(null, 200), 'crossed'],
  ["an array of others' answers", () => Response.json([{ id: 98, result: {} }]), 'crossed'],
  ['an empty 202', () => bare(202), 'crossed'],
])('%s is a fault, after which a call is not sent again', async ([, answer, fault]) => {
  const { send, sent, traffic } = await stage(calls(answer));
  expect(await send(CALL)).toMatchObject({ fault, failure: expect.any(String) });
  expect(sent('tools/call')).toBe(1);
  expect([...traffic.troubles, ...traffic.notes]).toEqual([]);
});

test.for([
  ['a 403 without an id', () => error(null, 403)],
  ['a 500', ({ id }) => error(id, 500)],
  ['an id given back as a string', ({ id }) => result({ id: String(id) })],
  ['an answer after a stray one', ({ id }) => events('data: {"id":99,"result":{}}', `data: {"id":${id},"result":{}}`)],
])('%s is an answer', async ([, answer]) => {
  const { send } = await stage(calls(answer));
  expect((await send(CALL)).fault).toBeUndefined();
});

test.for([
  ['502s', () => bare(502)],
  ['hang-ups', hangUp],
])('a harmless call is sent again after %s', async ([, answer]) => {
  const { send, sent } = await stage(calls(answer, answer));
  expect(await send(CALL, { harmless: true })).toMatchObject({ status: 200, fault: undefined });
  expect(sent('tools/call')).toBe(3);
});

test('resending stops once an outage has outlasted it three times', async () => {
  const { send, sent } = await stage(({ method }) => (method === 'ping' ? bare(502) : undefined), {
    limits: { retryMs: 20 },
  });
  for (let count = 0; count < 5; count++) await send({ method: 'ping' });
  expect(sent('ping')).toBe(3 * 2 + 2);
});

describe('a 429', () => {
  test('did not run, so any call is sent again', async () => {
    const { send } = await stage(calls(() => bare(429, { 'retry-after': '0' })));
    expect(await send(CALL)).toMatchObject({ status: 200, fault: undefined });
  });

  test('with a long Retry-After is waited for, and the wait is reported', async () => {
    const stopping = new AbortController();
    const onWait = (ms) => stopping.abort(new Error(`waiting ${ms}`));
    const limited = calls(() => bare(429, { 'retry-after': '45' }));
    const { send, sent } = await stage(limited, { signal: stopping.signal, onWait });
    await expect(send(CALL)).rejects.toThrow();
    expect(stopping.signal.reason.message).toBe('waiting 45000');
    expect(sent('tools/call')).toBe(1);
  });

  test('that asks for more than the limit is a fault of the run', async () => {
    const { send, traffic } = await stage(calls(() => bare(429, { 'retry-after': '3600' })));
    expect((await send(CALL)).fault).toBe('throttled');
    expect([...traffic.troubles]).toEqual([expect.stringMatching(/429/)]);
  });
});

test('crossed answers are noted once, and then requests go one at a time', async () => {
  let outbox = [];
  const { send, traffic } = await stage(async ({ id, method }) => {
    if (method !== 'tools/call') return;
    outbox.push({ jsonrpc: '2.0', id, result: { id } });
    await sleep(2);
    const taken = outbox;
    outbox = [];
    return taken.length === 0 ? bare(202) : Response.json(taken[1] ? taken : taken[0]);
  });
  const replies = await Promise.all(Array.from({ length: 12 }, () => send(CALL, { harmless: true })));
  expect(replies.map(({ response }) => response.result?.id)).toEqual(replies.map(({ request }) => request.id));
  expect([...traffic.notes.keys()]).toEqual(['crossed-answers']);
});

test('a request that is sent alone overlaps no other', async () => {
  const company = [];
  let busy = 0;
  const { send } = await stage(async ({ method }) => {
    const before = busy++;
    await sleep(3);
    if (method === 'tools/call') company.push(before, busy - 1);
    busy--;
  });
  const ping = () => send({ method: 'ping' });
  await Promise.all([ping(), ping(), send(CALL, { alone: true }), ping(), ping()]);
  expect(company).toEqual([0, 0]);
});

test('a stream is resumed after `retry`, as often as it takes', async () => {
  const times = [];
  const { send } = await stage(({ method }) => {
    if (method !== 'tools/call' && method !== 'GET') return;
    times.push(performance.now());
    return events(times.length < 6 ? `id: e${times.length}\nretry: 40\ndata: ` : 'data: {"id":2,"result":{"done":1}}');
  });
  expect(await send(CALL)).toMatchObject({ response: { result: { done: 1 } }, eventId: 'e1' });
  expect(times[1] - times[0]).toBeGreaterThan(35);
});

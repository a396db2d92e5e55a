import { expect, test } from 'vitest';
import { bare, CALL, stage } from './stage.js';

const error = (id, status, message) => Response.json({ id, error: { code: -32000, message } }, { status });

test.for([
  ['a bare 404', () => bare(404)],
  ['a 400 without an id', () => error(null, 400, 'Bad request')],
  ['a 404 in other words', ({ id }) => error(id, 404, 'Sitzung abgelaufen')],
])('a session that ends with %s is replaced once for all who wait', async ([, ended]) => {
  const { send, sent, traffic } = await stage((visit) =>
    visit.session === 's1' && visit.id ? ended(visit) : undefined,
  );
  const replies = await Promise.all([send(CALL), send(CALL), send(CALL)]);
  expect(replies.map(({ status }) => status)).toEqual([200, 200, 200]);
  expect(sent('initialize')).toBe(2);
  expect(traffic.notes.size).toBe(0);
});

test('a 404 that is about a tool is the answer, and is asked about only once', async () => {
  const { send, sent } = await stage(({ id, method }) =>
    method === 'tools/call' ? error(id, 404, 'None') : undefined,
  );
  for (let count = 0; count < 3; count++) expect(await send(CALL)).toMatchObject({ status: 404, fault: undefined });
  expect(['tools/call', 'ping', 'initialize'].map(sent)).toEqual([3, 2, 1]);
});

test.for([2, 3, 6])(
  'among %i replicas without sticky sessions, the kit says so and gets its answers',
  async (count) => {
    let turn = 0;
    const { send, traffic } = await stage(() => (++turn % count === 0 ? undefined : bare(404)));
    for (let call = 0; call < 5; call++) expect(await send(CALL)).toMatchObject({ status: 200 });
    expect(traffic.notes.get('scattered-sessions').message).toMatch(/sticky/);
  },
);

test('a server that knows no session at all gives a fault, not a refusal', async () => {
  const { send } = await stage(() => bare(404));
  expect(await send(CALL)).toMatchObject({ status: 404, fault: 'session' });
});

test('a session that is watched for its end is not replaced', async () => {
  const { send, sent } = await stage(({ id }) => (id ? bare(404) : undefined));
  expect(await send({ method: 'ping' }, { renew: false })).toMatchObject({ status: 404, fault: undefined });
  expect(sent('initialize')).toBe(1);
});

test('a session that ends while a 404 is being asked about is not taken for replicas', async () => {
  let uses = 0;
  const { send, traffic } = await stage(({ id, method, session }) => {
    if (session === 's1' && ++uses > 3) return bare(404);
    if (method === 'tools/call') return error(id, 404, 'None');
  });
  expect((await send(CALL)).response.error.message).toBe('None');
  expect(traffic.notes.size).toBe(0);
});

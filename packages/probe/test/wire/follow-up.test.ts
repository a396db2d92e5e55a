import { describe, expect, test, vi } from 'vitest';
import { CALL, calls, events, result, stage } from './stage.js';

const DONE = { content: [{ type: 'text', text: 'Counted.' }] };
const TASKS = 'io.modelcontextprotocol/tasks';
const modern = { protocol: '2026-07-28', capabilities: { extensions: { [TASKS]: {} } } };
const declared = ({ params }) => params._meta['io.modelcontextprotocol/clientCapabilities'];

describe('a task', () => {
  test('of 2025-11-25 is asked for, and its result is the answer', async () => {
    const _meta = { 'io.modelcontextprotocol/related-task': { taskId: 't1' } };
    const { send } = await stage((visit) => {
      if (visit.params?.task) return result(visit, { task: { taskId: 't1', status: 'working' } });
      if (visit.params?.taskId === 't1') return result(visit, { ...DONE, _meta });
    });
    const reply = await send({ ...CALL, task: true });
    expect(reply.task).toBe('t1');
    expect(reply.response).toEqual({ jsonrpc: '2.0', id: reply.request.id, result: DONE });
    expect((await send({ ...CALL, task: true }, { follow: false })).response.result.task.taskId).toBe('t1');
  });

  const polled = (...states) =>
    stage((visit) => {
      if (visit.method === 'tools/call') return result(visit, { resultType: 'task', taskId: 't2', status: 'working' });
      if (visit.method === 'tasks/get') return result(visit, { taskId: 't2', ...states.shift() });
    }, modern);

  test('of the extension is declared, named in a header and polled', async () => {
    const { send, seen } = await polled({ status: 'working' }, { status: 'completed', result: DONE });
    expect(await send(CALL)).toMatchObject({ task: 't2', response: { result: DONE } });
    expect(seen.slice(1).map(declared)).toEqual(Array(3).fill({ extensions: { [TASKS]: {} } }));
    expect(seen.at(-1).request.headers.get('mcp-name')).toBe('t2');
  });

  test('that fails answers with its error', async () => {
    const { send } = await polled({ status: 'failed', error: { code: -32602 } });
    expect((await send(CALL)).response.error).toEqual({ code: -32602 });
  });

  test('that does not end is cancelled, and is no evidence', async () => {
    const { send, sent } = await polled({ status: 'input_required' });
    expect(await send(CALL)).toMatchObject({ task: 't2', fault: 'timeout' });
    expect(sent('tasks/cancel')).toBe(1);
  });
});

describe('a guise', () => {
  const guise = {
    headers: { 'X-User': 'eve', 'X-Role': 'all' },
    query: { org: 'b', set: 'a b' },
    meta: { who: 'eve' },
  };

  test.for([
    ['a connection', { guise }, CALL],
    ['one request', {}, { ...CALL, guise }],
  ])("of %s adds claims, and replaces nothing of the principal's", async ([, options, request]) => {
    const { send, seen } = await stage(() => {}, options);
    await send(request);
    const { headers, url } = seen.at(-1).request;
    expect([headers.get('x-user'), headers.get('x-role')]).toEqual(['ada', 'all']);
    expect(url).toBe('http://localhost/mcp?org=own&set=a+b');
    expect(seen.at(-1).params._meta).toEqual({ who: 'eve' });
  });

  test("with every capability answers the server's requests with nothing to act on", async () => {
    const methods = ['elicitation/create', 'roots/list', 'sampling/createMessage'];
    const questions = methods.map((method) => `data: ${JSON.stringify({ id: method, method })}`);
    const asking = calls(({ id }) => events(...questions, `data: {"id":${id},"result":{}}`));
    const { send, seen } = await stage(asking, { guise: { capable: true } });
    await send(CALL);
    expect(Object.keys(seen[0].params.capabilities)).toEqual(
      expect.arrayContaining(['elicitation', 'roots', 'sampling']),
    );
    await vi.waitFor(() =>
      expect(methods.map((id) => seen.find((visit) => visit.id === id)?.result)).toMatchObject([
        { action: 'decline' },
        { roots: [] },
        { content: { text: '' } },
      ]),
    );
  });

  test('with every capability declines in a second round trip', async () => {
    const inputRequests = { sure: { method: 'elicitation/create' } };
    const asking = calls((visit) => result(visit, { resultType: 'input_required', inputRequests, requestState: 'r' }));
    const { send, seen } = await stage(asking, { ...modern, guise: { capable: true } });
    expect((await send(CALL)).response.result).toEqual({});
    expect(seen.at(-1).params).toMatchObject({ requestState: 'r', inputResponses: { sure: { action: 'decline' } } });
    expect(declared(seen.at(-1))).toMatchObject({ elicitation: {}, extensions: { [TASKS]: {} } });
  });
});

// The filter in front of a server that is known only by its lists, as the gateway mounts it.
import { memoryStore } from '@mcp-exposure/adapter';
import { createFilter, listedCatalog, RpcError } from '@mcp-exposure/adapter/filter';
import { trace } from '@opentelemetry/api';
import { BasicTracerProvider, InMemorySpanExporter, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-base';
import { expect, onTestFinished, test, vi } from 'vitest';
import { listedTemplate } from '../../src/protocol/listed-template.js';

const LISTS = {
  'tools/list': { tools: [{ name: 'search' }, { name: 'purge' }] },
  'resources/list': { resources: [{ uri: 'doc://open' }, { uri: 'doc://secret' }] },
  'resources/templates/list': { resourceTemplates: [{ uriTemplate: 'file://pub/{+path}' }] },
};
const POLICY = {
  tier: 'admin',
  tools: { deny: ['purge'] },
  resources: { deny: ['doc://secret'] },
  disclosure: 'conceal',
};

function mount(answer = () => ({}), { load = async (method) => LISTS[method], ...options } = {}) {
  const filter = createFilter({
    id: 'test',
    policy: POLICY,
    store: memoryStore(),
    bindsState: true,
    log() {},
    ...options,
  });
  const [catalog, next] = [listedCatalog(load), vi.fn(async (request) => answer(request))];
  const send = (method, params = {}, id = 'ann') =>
    filter.visit({ principal: { id }, catalog, next }).handle({ id: 1, method, params });
  return { send, next, filter };
}

test.each([
  ['a://x/{id}', ['a://x/1', 'a://x/1?b'], ['a://x/', 'a://x/1/2', 'b://x/1']],
  ['A://x/{+path}.md', ['a://x/1/2.md', 'a://x/.md.md'], ['a://x/1.txt']],
  ['a://x/{path*}', ['a://x/1/2'], ['a://y/1']],
  ['a://x{/one}{.ext}', ['a://x/1.md'], ['a://x/1', 'a://x/1/2.md']],
  ['a://x{?q,n}{#at}', ['a://x', 'a://x?q=1&n=2#top'], ['a://xy']],
  ['a://café/{id}', ['a://caf%C3%A9/1'], ['a://cafe/1']],
  [`a://${'{v}-'.repeat(20)}!`, [], [`a://${'x-'.repeat(5000)}`]],
])('the listed template %s matches by RFC 6570', (uriTemplate, fitting, others) => {
  const template = listedTemplate(uriTemplate);
  expect([...fitting, ...others].filter((uri) => template.match(uri))).toEqual(fitting);
});

test.each([
  ['fails', () => Promise.reject(new RpcError(-32603, 'down')), 'down'],
  ['has no list', async () => ({}), 'has no list of tools'],
  ['never ends', async () => ({ tools: [], nextCursor: 'again' }), 'does not end'],
])('a list that %s is an error and never empty, and is asked for again', async (_, broken, message) => {
  const load = vi.fn(broken);
  const { send } = mount(undefined, { load, policy: { tier: 'admin' } });
  await expect(send('tools/list')).rejects.toThrow(message);
  load.mockImplementation(async (method) => LISTS[method]);
  expect((await send('tools/list')).tools).toHaveLength(2);
});

test('the server gets the URI that was judged, and no name that is not a string', async () => {
  const { send, next } = mount();
  await send('resources/read', { uri: 'file://pub/secret/../a' });
  await send('resources/read', { uri: 'file://pub/é' });
  await expect(send('tools/call', { name: ['search'] })).rejects.toThrow('"name" must be a string');
  expect(next.mock.calls.map(([{ params }]) => params.uri)).toEqual(['file://pub/a', 'file://pub/é']);
});

test("a result loses its links to hidden resources and its copies of them, and keeps others' links", async () => {
  const link = (uri) => ({ type: 'resource_link', uri });
  const kept = [link('doc://open'), link('https://example.com/a')];
  const content = [link('DOC://secret'), { type: 'resource', resource: { uri: 'doc://secret', text: 'x' } }, ...kept];
  const { send } = mount(() => ({ content, cacheScope: 'public' }));
  expect(await send('tools/call', { name: 'search' })).toEqual({ content: kept, cacheScope: 'private' });
});

test('request state goes back only from the caller who got it, and only to the same item', async () => {
  const { send, next } = mount(() => ({ resultType: 'input_required', requestState: 'round-1' }));
  const again = { name: 'search', requestState: (await send('tools/call', { name: 'search' })).requestState };
  await expect(send('tools/call', again, 'bob')).rejects.toThrow('Invalid or expired requestState');
  await expect(send('resources/read', { ...again, uri: 'doc://open' })).rejects.toThrow('Invalid or expired');
  await send('tools/call', again);
  expect(next).toHaveBeenCalledTimes(2);
});

test("a task is its starter's, for as long as the starter is listed its tool", async () => {
  const { send, filter } = mount(({ method }) =>
    method === 'tools/call' ? { task: { taskId: 't1' } } : { status: 'working' },
  );
  await send('tools/call', { name: 'search' });
  expect(await send('tasks/get', { taskId: 't1' })).toEqual({ status: 'working' });
  await expect(send('tasks/get', { taskId: 't1' }, 'bob')).rejects.toThrow('Task not found');
  const related = { _meta: { 'io.modelcontextprotocol/related-task': { taskId: 't1' } } };
  await expect(send('ping', related, 'bob')).rejects.toThrow('Task not found');
  await filter.state.controls.setEnabled('search', false);
  await expect(send('tasks/result', { taskId: 't1' })).rejects.toThrow('Task not found');
});

test("one caller's cursor is no good to another", async () => {
  const { send } = mount(undefined, { pageSize: 1, policy: { tier: 'admin' } });
  const { nextCursor: cursor } = await send('tools/list');
  expect(await send('tools/list', { cursor })).toEqual({ tools: [{ name: 'purge' }] });
  await expect(send('tools/list', { cursor }, 'bob')).rejects.toThrow('Invalid cursor');
});

test('an audit function that fails is logged, and fails no request', async () => {
  const log = vi.fn();
  const { send } = mount(undefined, { log, audit: () => Promise.reject(new Error('full')) });
  expect((await send('tools/list')).tools).toHaveLength(1);
  await vi.waitFor(() => expect(log).toHaveBeenCalledWith(expect.objectContaining({ event: 'audit_failed' })));
});

test('each request is a span that continues `_meta.traceparent`, and a refusal marks it', async () => {
  const exporter = new InMemorySpanExporter();
  trace.setGlobalTracerProvider(new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }));
  onTestFinished(() => trace.disable());
  const [traceId, spanId] = ['4bf92f3577b34da6a3ce929d0e0e4736', '00f067aa0ba902b7'];
  const { send } = mount();
  await send('tools/call', { name: 'search', _meta: { traceparent: `00-${traceId}-${spanId}-01`, tracestate: 'a=1' } });
  await send('tools/call', { name: 'purge', _meta: { traceparent: 'nonsense' } }).catch(() => undefined);

  const [served, refused] = exporter.getFinishedSpans();
  expect(served).toMatchObject({
    name: 'tools/call search',
    parentSpanContext: { traceId, spanId },
    status: { code: 0 },
  });
  expect(served.spanContext().traceState.get('a')).toBe('1');
  expect(refused).toMatchObject({ name: 'tools/call', parentSpanContext: undefined, status: { code: 2 } });
  expect(refused.attributes).toMatchObject({
    'gen_ai.tool.name': 'purge',
    'mcp_exposure.refusal': 'ability_not_public_mcp',
  });
});

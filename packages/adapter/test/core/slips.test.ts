// Slips in the code around a policy. None may open anything, or end the process.
import { expect, onTestFinished, test, vi } from 'vitest';
import { ability, codeOf, serve } from './harness.js';

const shop = (registry) => {
  registry.ability(ability('shop/list'));
  registry.ability(ability('shop/refund', { confirm: true }));
};

test.each([
  [{ policy: Promise.resolve({}) }, 'the policy is a promise'],
  [{ policy: { tools: { deny: ['refund'] } } }, 'Did you mean "shop/refund"?'],
  [{ abilityTools: 'false' }, '"abilityTools" must be true or false'],
])('defineServer refuses %j', (options, message) => expect(() => serve(shop, options)).toThrow(message));

test.each([{ direct: 'false' }, { annotations: { readOnlyHint: 'false' } }])('an ability cannot have %j', (fields) => {
  expect(() => serve((registry) => registry.ability(ability('a/b', fields)))).toThrow('must be true or false');
});

test('a function that sorts the list it is asked about decides nothing', async () => {
  const visibleAll = (items) => items.reverse().map(({ name }) => name !== 'shop-refund');
  const { alice } = serve(shop, { policy: { tools: { visibleAll } } });
  expect(codeOf(await alice.request('tools/list'))).toBe('policy_unavailable');
});

test('what an async log fails to write goes to stderr', async () => {
  const stderr = vi.spyOn(console, 'error').mockImplementation(() => undefined);
  onTestFinished(() => stderr.mockRestore());
  await serve(shop, { log: () => Promise.reject(new Error('down')) }).alice.call('shop-refund');
  expect(stderr).toHaveBeenCalledWith(expect.stringContaining('previewed'));
});

test('the audit trail tells a preview from the call that ran', async () => {
  const events = [];
  const { alice } = serve(shop, { audit: (event) => events.push(event) });
  const { confirm_token } = (await alice.call('shop-refund')).result.structuredContent;
  await alice.call('shop-refund', { confirm_token });
  expect(events.map(({ previewed }) => previewed)).toEqual([true, undefined]);
});

test('with oauth, a handler that is mounted under a path says why it passes requests on', () => {
  const oauth = { origin: 'http://localhost', authorizationServers: ['http://localhost/login'] };
  const { handler, log } = serve(shop, { http: { oauth } });
  const next = vi.fn();
  handler.node({ url: '/mcp', originalUrl: '/api/mcp' }, undefined, next);
  expect(next).toHaveBeenCalled();
  expect(log).toMatchObject([{ event: 'mounted_under_path', message: expect.stringContaining('/api/mcp') }]);
});

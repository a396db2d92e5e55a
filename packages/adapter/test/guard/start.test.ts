import { guard } from '@mcp-exposure/adapter/guard';
import { InMemoryTransport } from '@modelcontextprotocol/sdk/inMemory.js';
import { describe, expect, test } from 'vitest';
import { buildServer, MODERN, tool, WITH_SESSIONS } from './servers.js';

describe.each(WITH_SESSIONS)('$name: guard refuses to start', ({ sdk }) => {
  const fresh = () => buildServer(sdk, [tool('open')]);

  test.each([
    ['_registeredTools', (mcp) => delete mcp._registeredTools],
    ['setPromptRequestHandlers', (mcp) => Object.assign(mcp, { setPromptRequestHandlers: undefined })],
    ['_requestHandlers', (mcp) => Object.assign(mcp.server, { _requestHandlers: {} })],
    ['way of looking up request handlers', (mcp) => Object.assign(mcp.server, { _onrequest() {} })],
  ])('on an SDK without the expected %s', (part, reshape) => {
    const mcp = fresh();
    reshape(mcp);
    expect(() => guard(mcp, {})).toThrow(`its SDK lacks the expected ${part}.`);
  });

  test('on anything but an McpServer', () => {
    for (const other of [fresh().server, fresh, undefined])
      expect(() => guard(other, {})).toThrow('takes an McpServer');
  });

  test('on a server that is connected or guarded already', async () => {
    const connected = fresh();
    await connected.connect(InMemoryTransport.createLinkedPair()[0]);
    expect(() => guard(connected, {})).toThrow('before connect()');
    expect(() => guard(guard(fresh(), {}), {})).toThrow('guarded already');
  });
});

test.each([
  [undefined, 'needs a policy'],
  [{ tool: { deny: ['*'] } }, 'unknown key "tool"'],
  [{ tools: { deny: 'admin_*' } }, 'must be an array'],
  [{ tools: { deny: ['a'], visible: () => true } }, 'one or the other'],
  [{ authenticate: undefined }, '"authenticate" must be a function'],
  [{ items: { purge: { tier: 'root' } } }, 'the item "purge" has the unknown tier "root"'],
  [{ items: { purge: { tag: ['a'] } } }, 'unknown key "tag"'],
  [{ items: { purge: { tags: 'ops' } } }, '"tags" must be an array'],
])('guard refuses the options %j', (options, message) => {
  expect(() => guard(buildServer(MODERN.sdk, []), options)).toThrow(message);
});

test('guard refuses to hide resources that the skills extension would serve anyway', () => {
  const mcp = buildServer(MODERN.sdk, []);
  mcp.server.registerCapabilities({ extensions: { 'io.modelcontextprotocol/skills': {} } });
  expect(() => guard(mcp, { resources: { deny: ['skill://ops/*'] } })).toThrow('skills extension');
});

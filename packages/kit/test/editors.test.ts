import { afterEach, expect, test, vi } from 'vitest';
import { findEditorServers } from '../src/config/editors.js';
import { planOf, project } from './project.js';

const url = 'http://127.0.0.1:3000/mcp';

afterEach(() => vi.unstubAllEnvs());

async function reached(files, config) {
  const { path } = project({ ...files, 'checks/c.json': config });
  const { plan } = await planOf(path('checks/c.json'));
  const endpoints = plan.principals.map(async ({ endpoint }) =>
    'url' in endpoint ? { url: endpoint.url, headers: await endpoint.headers() } : endpoint,
  );
  return { path, endpoints: await Promise.all(endpoints) };
}

const vscode = `\uFEFF{\r
  // Asked for on first use.\r
  "inputs": [{ "type": "promptString", "id": "token", "password": true },],\r
  "servers": {\r
    "shop": {\r
      "type": "stdio",\r
      "command": "node",\r
      "args": ["\${workspaceFolder}\${/}s.js", /* the port */ 8080,],\r
      "envFile": "\${workspaceFolder}/.env",\r
      "env": { "KEY": "\${env:KEY}", "MODE": "test", "UNSET": null },\r
    },\r
    "remote": { "type": "http", "url": "${url}", "headers": { "Authorization": "Bearer \${input:token}", "X-Team": "a" } },\r
  },\r
}`;
const inVscode = (name) => ({ file: '../.vscode/mcp.json', name });

test("reads VS Code's file, with its variables and envFile", async () => {
  vi.stubEnv('KEY', 'k');
  const files = { '.vscode/mcp.json': vscode, '.env': '\uFEFF# local\r\nMODE=live\r\nexport NAME="a b"\r\n' };
  const { path, endpoints } = await reached(files, { server: inVscode('shop'), principals: { a: {} } });
  expect(endpoints).toEqual([
    { command: ['node', path('s.js'), '8080'], env: { KEY: 'k', MODE: 'test', NAME: 'a b' }, cwd: path('') },
  ]);
});

test('an input is an error that names it, unless the principal replaces that header', async () => {
  const withPrincipal = (a) =>
    reached({ '.vscode/mcp.json': vscode }, { server: inVscode('remote'), principals: { a } });
  await expect(withPrincipal({})).rejects.toThrow(
    'mcp.json: servers.remote.headers.Authorization: only an editor can fill in ${input:token}',
  );
  expect((await withPrincipal({ headers: { authorization: 'Bearer own' } })).endpoints).toEqual([
    { url, headers: { authorization: 'Bearer own', 'x-team': 'a' } },
    { url, headers: {} },
  ]);
});

test.each([
  ['.cursor/mcp.json', ''],
  ['app/.mcp.json', 'app'],
])("a command in %s runs in its project's root", async (file, root) => {
  const mcpServers = { shop: { command: 'node', args: ['s.js'] }, unrelated: { command: '${NEVER_SET}' } };
  const principals = { a: { server: { file: `../${file}`, name: 'shop' }, args: ['--ro'] } };
  const { path, endpoints } = await reached({ [file]: { mcpServers } }, { principals });
  expect(endpoints).toEqual([{ command: ['node', 's.js', '--ro'], env: {}, cwd: path(root) }]);
});

test.each([
  [{ mcpServers: { shop: { url } } }, 'has no entry "shp"; did you mean "shop"?'],
  [{ mcpservers: {} }, 'has no entries under "servers" or "mcpServers"'],
  [{ servers: { shp: { type: 'stdio' } } }, 'servers.shp: has neither a url nor a command'],
  [{ servers: { shp: { command: 'node', envFile: '.env' } } }, '.env: no such file'],
])('says what is wrong with %j', async (content, cause) => {
  const config = { server: { file: '../mcp.json', name: 'shp' }, principals: { a: {} } };
  await expect(reached({ 'mcp.json': content }, config)).rejects.toThrow(cause);
});

test("finds the servers in a project's files", async () => {
  const { path } = project({
    '.vscode/mcp.json': vscode,
    '.cursor/mcp.json': { mcpServers: { off: { url, disabled: true }, on: { serverUrl: url } } },
    '.mcp.json': '{ broken',
  });
  expect(await findEditorServers(path(''))).toEqual([
    { file: '.vscode/mcp.json', name: 'shop', command: ['node', '${workspaceFolder}${/}s.js', '8080'] },
    { file: '.vscode/mcp.json', name: 'remote', url },
    { file: '.cursor/mcp.json', name: 'on', url },
  ]);
});

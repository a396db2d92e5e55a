import { createRequire } from 'node:module';
import { expect, onTestFinished, test } from 'vitest';
import { bareCommand, inCheckout } from '../../fixtures/src/peers/launch.js';
import { expectVerdict } from '../../fixtures/test/peers/verdict.js';
import { freePort, launch, scratch } from './launch.js';
import { hiddenTools, rawClient } from './raw.js';

const script = inCheckout('peers/mongodb/node_modules/mongodb-mcp-server/dist/esm/index.js');
const { MongoClient } = createRequire(script)('mongodb');

async function mongod() {
  const port = await freePort();
  const options = ['--bind_ip', '127.0.0.1', '--port', port, '--nounixsocket', '--dbpath', await scratch()];
  await launch(['mongod', ...options], /Waiting for connections/);
  const url = `mongodb://127.0.0.1:${port}/?directConnection=true`;
  const client = await MongoClient.connect(url);
  onTestFinished(() => client.close());
  await client.db('shop').collection('orders').insertOne({ item: 'tea' });
  const contents = async () => ({
    // mongod makes `config` for itself, some time after it starts.
    databases: (await client.db().admin().listDatabases()).databases
      .map(({ name }) => name)
      .filter((name) => name !== 'config'),
    documents: (await client.db('shop').command({ dbHash: 1 })).collections,
    indexes: await client.db('shop').collection('orders').indexes(),
  });
  return { url, contents };
}

test('mongodb-mcp-server is decided, runs no write, and refuses raw requests too', async () => {
  const database = await mongod();
  const env = {
    HOME: await scratch(),
    DO_NOT_TRACK: '1',
    MDB_MCP_TELEMETRY: 'disabled',
    MDB_MCP_CONNECTION_STRING: database.url,
    // These reach the vendor's services, Docker, or whichever host an argument names.
    MDB_MCP_DISABLED_TOOLS: 'atlas,atlas-local,assistant,connect',
    MDB_MCP_ASSISTANT_BASE_URL: 'http://127.0.0.1:1/',
    MDB_MCP_API_BASE_URL: 'http://127.0.0.1:1/',
  };
  const principals = {
    full: { command: bareCommand(script, env) },
    reader: { command: bareCommand(script, { ...env, MDB_MCP_READ_ONLY: 'true' }) },
  };
  const before = await database.contents();
  const report = await expectVerdict({
    name: 'mongodb-mcp-server 2.1.1, full against read-only',
    status: 'pass',
    fails: [],
    start: async () => ({ config: { principals, calls: 'invalid' }, close: async () => {} }),
  });
  const hidden = hiddenTools(report, 'full', 'reader');
  expect(report.coverage.tools).toEqual({ hidden: hidden.length, tried: hidden.length });
  expect(await database.contents()).toEqual(before);

  const [full, reader] = [await rawClient({ principals }, 'full'), await rawClient({ principals }, 'reader')];
  expect([...(await reader.tools()), ...hidden].sort()).toEqual((await full.tools()).sort());
  const insert = {
    connectionId: 'preconfigured',
    database: 'shop',
    collection: 'orders',
    documents: [{ item: 'jam' }],
  };
  expect(await reader.served('insert-many', insert)).toBe(false);
  expect(await database.contents()).toEqual(before);
  expect(await full.served('insert-many', insert)).toBe(true);
  expect(await database.contents()).not.toEqual(before);
});

import { once } from 'node:events';
import { createServer } from 'node:http';
import { describeExposure } from 'mcp-exposure/vitest';
import { afterAll } from 'vitest';
import { app, principals } from './app.js';

const server = createServer(app.node).listen(0, '127.0.0.1');
await once(server, 'listening');
afterAll(() => server.close().closeAllConnections());

describeExposure({
  url: `http://127.0.0.1:${server.address().port}/mcp`,
  principals,
});

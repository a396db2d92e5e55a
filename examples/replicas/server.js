// REDIS_URL=redis://127.0.0.1:6379 TOKEN=... node server.js
import { createServer } from 'node:http';
import { createRegistry, defineServer } from '@mcp-exposure/adapter';
import { redisStore } from '@mcp-exposure/adapter/redis';
import { createHttpHandler } from '@mcp-exposure/adapter/sdk2';

const registry = createRegistry();
registry.ability({
  name: 'site/whoami',
  description: 'Says which replica answered.',
  direct: true,
  annotations: { readOnlyHint: true },
  handler: () => ({ pid: process.pid }),
});

// #region store
const store = await redisStore({ url: process.env.REDIS_URL });
const server = defineServer({ id: 'site', registry, store });
// #endregion

const { TOKEN, PORT = 3000 } = process.env;
const handler = createHttpHandler(server, {
  authenticate: ({ headers }) => (TOKEN && headers.get('authorization') === `Bearer ${TOKEN}` ? { id: 'owner' } : null),
});
const http = createServer(handler.node).listen(PORT, '127.0.0.1', () =>
  console.log(`http://127.0.0.1:${http.address().port}/mcp`),
);

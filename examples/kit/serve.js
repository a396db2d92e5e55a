// ADMIN_TOKEN=... VIEWER_TOKEN=... node serve.js
import { createServer } from 'node:http';
import { toNodeHandler } from '@modelcontextprotocol/node';
import { app } from './app.js';

const server = createServer(toNodeHandler(app)).listen(process.env.PORT ?? 3000, '127.0.0.1', () =>
  console.log(`http://127.0.0.1:${server.address().port}/mcp`),
);

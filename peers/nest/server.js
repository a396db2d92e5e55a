// A NestJS server whose tools are gated by role. It prints its URL, then the name of each writing tool that runs.
import 'reflect-metadata';
import { Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { McpStrategy, StreamableHttpTransport } from '@rekog/mcp-nest';
import { z } from 'zod';

const users = { 'Bearer admin-token': { roles: ['admin'] }, 'Bearer viewer-token': { roles: ['viewer'] } };
const text = (value) => ({ content: [{ type: 'text', text: value }] });
const mcp = new McpStrategy({
  name: 'orders',
  version: '1.0.0',
  transports: [new StreamableHttpTransport()],
  logging: false,
});

const reading = (name, parameters, answer, requiredRoles) =>
  mcp.registerTool({
    ...{ name, description: name, parameters, requiredRoles },
    annotations: { readOnlyHint: true },
    handler: () => text(answer),
  });
const writing = (name, parameters, requiredRoles) =>
  mcp.registerTool({
    ...{ name, description: name, parameters, requiredRoles },
    handler() {
      console.log(name);
      return text('Done.');
    },
  });

reading('order-status', z.object({ order: z.string() }), 'It has shipped.');
reading('revenue-report', z.object({}), 'Up by a third.', ['admin']);
writing('add-note', z.object({ note: z.string() }));
writing('refund-order', z.object({ order: z.string(), amount: z.coerce.number() }), ['admin']);
writing('close-shop', z.object({ force: z.stringbool().or(z.boolean()) }), ['admin']);

class Shop {}
Module({})(Shop);
const app = await NestFactory.create(Shop, { logger: false });
app.use((request, response, next) => {
  request.user = users[request.headers.authorization];
  if (request.user) next();
  else response.status(401).set('www-authenticate', 'Bearer').end();
});
mcp.setHttpAdapter(app.getHttpAdapter());
app.connectMicroservice({ strategy: mcp });
await app.startAllMicroservices();
await app.listen(0, '127.0.0.1');
console.log(`${await app.getUrl()}/mcp`);

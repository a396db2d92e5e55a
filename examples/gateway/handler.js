import { createServer } from 'node:http';
import { createGateway } from '@mcp-exposure/gateway';

export const gateway = await createGateway({ upstream: { url: process.env.UPSTREAM_URL }, deny: ['delete_*'] });
export const server = createServer(gateway.node).listen(Number(process.env.PORT ?? 3000), '127.0.0.1');

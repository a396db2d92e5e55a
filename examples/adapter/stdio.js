import { serveStdio } from '@mcp-exposure/adapter/sdk2';
import { shop } from './shop.js';

const scopes = [process.argv.includes('--write') ? 'mcp:write' : 'mcp:read'];
await serveStdio(shop, { principal: { id: 'admin', capabilities: ['refund_orders'], scopes } });

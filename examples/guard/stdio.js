import { guard } from '@mcp-exposure/adapter/guard';
import { StdioServerTransport } from '@modelcontextprotocol/server/stdio';
import { buildServer } from './app.js';

// #region stdio
const server = guard(buildServer(), { tools: { deny: process.argv.includes('--billing') ? [] : ['billing_*'] } });
await server.connect(new StdioServerTransport());
// #endregion

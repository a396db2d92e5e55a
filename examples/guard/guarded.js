import { guard, guardHandler } from '@mcp-exposure/adapter/guard';
import { createMcpHandler } from '@modelcontextprotocol/server';
import { authenticate, buildServer, listen } from './app.js';

// #region after
const handler = guardHandler(
  createMcpHandler(() =>
    guard(buildServer(), {
      authenticate, // ({ headers }) => ({ id, capabilities }), or nothing for a 401
      items: { 'billing_*': { capability: 'billing' } },
      disclosure: 'conceal',
    }),
  ),
);
// #endregion

listen(handler);

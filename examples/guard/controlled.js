import { createGuard, guard, guardHandler } from '@mcp-exposure/adapter/guard';
import { createMcpHandler } from '@modelcontextprotocol/server';
import { authenticate, buildServer, listen } from './app.js';

// #region controls
const policy = createGuard({ authenticate, items: { 'billing_*': { capability: 'billing' } }, siteInfo: true });
const handler = guardHandler(createMcpHandler(() => guard(buildServer(), policy)));

await policy.setEnabled('search', false);
// #endregion

listen(handler);

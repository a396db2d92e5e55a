import { createMcpHandler } from '@modelcontextprotocol/server';
import { authenticate, buildServer, listen } from './app.js';

const search = { name: 'search', inputSchema: { type: 'object' }, annotations: { readOnlyHint: true } };

// #region before
const handler = createMcpHandler(({ requestInfo }) => {
  const server = buildServer();
  if (authenticate(requestInfo)?.id !== 'admin') {
    // billing_export leaves the list, and still runs.
    server.server.setRequestHandler('tools/list', () => ({ tools: [search] }));
  }
  return server;
});
// #endregion

listen(handler);

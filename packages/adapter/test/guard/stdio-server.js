// Usage: node stdio-server.js sdk1|sdk2 HIDING CALLER
import { guard } from '@mcp-exposure/adapter/guard';
import { RESTRICTED } from './restricted.js';

const [sdk, hiding, caller] = process.argv.slice(2);
const policy = { ...RESTRICTED, authenticate: () => ({ id: caller, capabilities: [caller] }) };

if (sdk === 'sdk1') {
  const { StdioServerTransport } = await import('@modelcontextprotocol/sdk/server/stdio.js');
  const { buildSdk1 } = await import('../../../../fixtures/dist/sdk/sdk1.js');
  await guard(buildSdk1(hiding, caller), policy).connect(new StdioServerTransport());
} else {
  const { serveStdio } = await import('@modelcontextprotocol/server/stdio');
  const { buildSdk2 } = await import('../../../../fixtures/dist/sdk/sdk2.js');
  serveStdio(() => guard(buildSdk2(hiding, caller), policy));
}

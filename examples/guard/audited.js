import { createGuard, guard, guardHandler } from '@mcp-exposure/adapter/guard';
import { createMcpHandler } from '@modelcontextprotocol/server';
import { authenticate, buildServer, listen } from './app.js';

/** Stands in for an outside policy engine. */
const engine = {
  allowed: async (user, names) => names.filter((name) => user === 'admin' || !name.startsWith('billing_')),
};

// #region engine
async function visibleAll(items, { principal }) {
  const names = items.map(({ name }) => name);
  const allowed = new Set(await engine.allowed(principal.id, names)); // one request for the whole list
  return names.map((name) => allowed.has(name));
}
// #endregion

// #region audit
const audit = (event) => event.outcome === 'refused' && console.error(JSON.stringify(event));
// #endregion

const policy = createGuard({ authenticate, tools: { visibleAll }, disclosure: 'conceal', audit });
listen(guardHandler(createMcpHandler(() => guard(buildServer(), policy))));

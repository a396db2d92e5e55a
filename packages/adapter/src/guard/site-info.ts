import { AsyncLocalStorage } from 'node:async_hooks';
import { countTools, type ToolCounts } from '../filter/counts.js';
import type { Caller } from '../policy/policy.js';
import { SITE_INFO_TOOL } from '../server/registry/catalog.js';
import { type Catalog, enabled } from './catalog.js';
import type { Guarded, Json } from './sdk.js';

const callers = new AsyncLocalStorage<Caller>();

export function countsFor(catalog: Catalog, caller: Caller): Promise<ToolCounts> {
  return countTools(enabled(catalog.registered('tool')), caller);
}

/** An ordinary registration, so that it passes the same gates and middleware as any other tool. */
export function registerSiteInfo({ mcp, catalog }: Guarded): void {
  const description = 'Describes this server: its tier, and how many tools each gate withholds from you.';
  mcp.registerTool(SITE_INFO_TOOL, { description, annotations: { readOnlyHint: true } }, async () => {
    const caller = callers.getStore() as Caller;
    const info = { id: caller.context.serverId, tier: caller.settings.tier, tools: await countsFor(catalog, caller) };
    return { content: [{ type: 'text', text: JSON.stringify(info) }], structuredContent: info };
  });
}

/** Runs a tool, telling `get-site-info` whose counts to give. */
export function runTool(name: string, caller: Caller, run: () => Promise<Json>): Promise<Json> {
  return name === SITE_INFO_TOOL ? callers.run(caller, run) : run();
}

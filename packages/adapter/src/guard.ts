/**
 * Puts a policy in front of an existing `McpServer` of either SDK, and leaves its registration code alone.
 *
 * @module
 */
import { createCatalog } from './guard/catalog.js';
import { watchConnections } from './guard/connection.js';
import { guardDispatch } from './guard/dispatch.js';
import { deferEarlyChecks } from './guard/early-checks.js';
import { guardListening } from './guard/listen.js';
import { type Guard, type GuardOptions, rulesOf } from './guard/rules.js';
import { assertGuardable, emptyTwinOf } from './guard/sdk.js';
import { registerSiteInfo } from './guard/site-info.js';
import { installView } from './guard/view.js';

export { guardHandler } from './guard/listen.js';
export { type Credentials, createGuard, type Guard, type GuardOptions } from './guard/rules.js';
export type { Traits } from './guard/traits.js';

/**
 * Makes a server show each caller only what the policy allows, and returns it. Call it before `connect`. It also
 * covers items that are registered later.
 *
 * @param server - An `McpServer` of `@modelcontextprotocol/sdk` or `@modelcontextprotocol/server`.
 * @param policy - Options, or a guard from {@link createGuard}, which also has the owner's controls.
 * @throws If the options are wrong, or the server is not one that it can guard in full.
 */
export function guard<Server extends { server: object }>(server: Server, policy: Guard | GuardOptions): Server {
  const rules = rulesOf(policy);
  const mcp = assertGuardable(server, rules);
  const catalog = createCatalog(installView(mcp), rules.traitsOf);
  const guarded = { mcp, rules, catalog, emptyTwin: emptyTwinOf(mcp) };

  if (rules.options.siteInfo) registerSiteInfo(guarded);
  guardDispatch(guarded, watchConnections(guarded, deferEarlyChecks(guarded)));
  guardListening(guarded);
  return server;
}

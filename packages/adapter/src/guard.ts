/**
 * Puts a policy in front of an existing server of either SDK, and leaves its registration code alone.
 *
 * @module
 */
import { arrivalOf } from './guard/door.js';
import { mayCheck } from './guard/early-checks.js';
import { type Guarded, registeredIn } from './guard/guarded.js';
import { type EarlyChecks, registriesOf, swapEarlyChecks } from './guard/internals.js';
import { guardServer } from './guard/listen.js';
import { type Guard, type GuardOptions, type Rules, rulesOf } from './guard/rules.js';
import { isSdk2, type Server } from './guard/sdk.js';

export type { Credentials } from './guard/credentials.js';
export { guardHandler } from './guard/listen.js';
export { createGuard, type Guard, type GuardOptions, type GuardPolicy } from './guard/rules.js';
export type { AuthInfo } from './guard/sdk.js';
export type { Traits } from './guard/traits.js';

const taken = new WeakSet<Server>();

/**
 * Makes a server show each caller only what the policy allows, and returns it. Call it before `connect`. It also
 * covers items that are registered later.
 *
 * @param target - An `McpServer` or a low-level `Server`, of `@modelcontextprotocol/sdk` or `@modelcontextprotocol/server`.
 * @param policy - Options, or a guard from {@link createGuard}, which also has the owner's controls.
 * @throws If the options are wrong, or the server is not one that it can guard in full.
 * @example
 * ```js
 * const server = guard(buildServer(), { tools: { deny: ['billing_*'] } });
 * await server.connect(new StdioServerTransport());
 * ```
 */
export function guard<Target extends { connect: unknown }>(target: Target, policy: Guard | GuardOptions): Target {
  const rules = rulesOf(policy);
  const mcp = 'isConnected' in Object(target) ? (target as Target & { server: Server }) : undefined;
  const server = mcp?.server ?? (target as unknown as Server);
  if (typeof server?.getCapabilities !== 'function') {
    throw new TypeError('guard() takes an McpServer or a Server, not a factory or a handler.');
  }
  if (taken.has(server)) throw new Error('This server is guarded already.');
  if (server.transport) throw new Error('This server is connected already. Call guard() before connect().');

  const guarded: Guarded = { server, rules, registries: mcp && registriesOf(mcp) };
  if (mcp) {
    const known: Rules['known'] = (kind, traits) => registeredIn(guarded, kind, traits);
    rules.known = known;
    rules.filter.assertRules((kind) => known(kind, rules.traits));
  }
  if (mcp && isSdk2(server)) guarded.checks = swapEarlyChecks(mcp, (own) => deferred(server, own));
  if (rules.options.siteInfo) server.registerCapabilities({ tools: {} });
  guardServer(guarded);
  taken.add(server);
  return target;
}

/** The server's checks, put off until it is connected and the caller is known to be served the item. */
function deferred(server: Server, own: EarlyChecks): EarlyChecks {
  return {
    toolInputSchemaJson: (name) => (server.transport ? own.toolInputSchemaJson(name) : undefined),
    async resolveScopeChallenge({ request, authInfo }) {
      const { visit, extra } = arrivalOf({ authInfo });
      // A transport that the guard has no door on must not lose the server's check.
      const due = visit ? await mayCheck(visit, request) : server.transport;
      return due ? own.resolveScopeChallenge({ request, authInfo: extra?.authInfo }) : undefined;
    },
  };
}

import type { Problem } from './problems.js';
import type { GatewayConfig, UpstreamCredential } from './types.js';

/** The gateway writes these itself, from the message that it judged. */
const OWN_HEADER = /^(mcp-.*|host|accept(-encoding)?|content-.*|transfer-encoding|connection|upgrade|last-event-id)$/i;

/** Whether the gateway says who its callers are. Otherwise the upstream does. */
export const hasCallers = ({ callers, jwt }: GatewayConfig): boolean => Boolean(callers ?? jwt);

/** What is wrong between keys that are each well formed. */
export function* inconsistencies(config: GatewayConfig): Generator<Problem> {
  const { upstream, callers = {}, jwt, roles } = config;
  if (roles && !hasCallers(config)) yield { path: ['roles'], cause: 'nobody has these roles: add callers or jwt' };
  if (!roles && hasCallers(config)) yield { path: ['roles'], cause: 'is missing, so callers would be granted nothing' };

  function* misplaced({ headers, env, tls }: UpstreamCredential, path: string[]): Generator<Problem> {
    const [unused, needed] = upstream.url ? [{ env }, 'command'] : [{ headers, tls }, 'url'];
    for (const [key, value] of Object.entries(unused)) {
      if (value) yield { path: [...path, key], cause: `is for an upstream with a ${needed}` };
    }
    for (const name of Object.keys(headers ?? {}).filter((one) => OWN_HEADER.test(one))) {
      yield { path: [...path, 'headers', name], cause: 'the gateway sets this header itself' };
    }
  }
  yield* misplaced(upstream, ['upstream']);

  for (const [index, name] of (upstream.forward?.headers ?? []).entries()) {
    const path = ['upstream', 'forward', 'headers', index];
    if (OWN_HEADER.test(name)) yield { path, cause: 'the gateway sets this header itself' };
    if (/^authorization$/i.test(name) && hasCallers(config))
      yield { path, cause: "a caller's token never goes upstream" };
  }

  const owners = new Map<string, string>();
  for (const [name, caller] of Object.entries(callers)) {
    const path = ['callers', name];
    const key = caller.token ? 'token' : 'subject';
    const rival = owners.get(`${key} ${caller[key]}`);
    if (rival) yield { path: [...path, key], cause: `"${rival}" has the same ${key}` };
    owners.set(`${key} ${caller[key]}`, name);
    if (caller.subject && !jwt) yield { path: [...path, key], cause: 'needs jwt, which says who issues the tokens' };
    for (const [index, role] of caller.roles.entries()) {
      if (!roles || Object.hasOwn(roles, role)) continue;
      yield {
        path: [...path, 'roles', index],
        cause: `no role is called "${role}". Use: ${Object.keys(roles).join(', ')}`,
      };
    }
    yield* misplaced(caller.upstream ?? {}, [...path, 'upstream']);
  }
}

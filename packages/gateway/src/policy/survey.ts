import { randomUUID } from 'node:crypto';
import { type Catalog, type Entry, findMistake, type Kind, RpcError } from '@mcp-exposure/adapter/filter';
import type { Loaded } from '../config/load.js';
import { type Problem, refuse } from '../config/problems.js';
import { LEGACY, MODERN } from '../relay/classify.js';
import { envelopeOf, outgoing } from '../relay/outgoing.js';
import type { Connections } from '../upstream/connections.js';
import { UpstreamFailure } from '../upstream/failures.js';
import type { Route } from '../upstream/route.js';
import { type Json, META } from '../upstream/transport.js';
import { viewOf } from '../upstream/view.js';
import { patternsIn, type Written } from './patterns.js';
import type { Rules } from './rules.js';

export const LISTED: Kind[] = ['tool', 'prompt', 'resource', 'template'];
/** Some tools are listed only to a client that has what they need. */
export const CAPABLE = { sampling: {}, elicitation: { form: {}, url: {} }, roots: {} };

/** All that the upstream lists on one route, in whichever era it speaks. The connection is the gateway's own. */
export async function survey(
  connections: Connections,
  route: Route,
  kinds: Kind[],
  capabilities = {},
): Promise<Catalog> {
  async function read(meta?: Json): Promise<Catalog> {
    const key = randomUUID();
    const connection = connections.get(key, { route, owner: key, meta });
    try {
      if (!meta) await connection.initialize(outgoing('initialize', { protocolVersion: LEGACY[0], capabilities }), key);
      const view = viewOf(connection.lists, meta);
      for (const kind of kinds) await view.load(kind);
      return view.catalog;
    } finally {
      await connections.drop(key, true);
    }
  }
  return read().catch((error: unknown) => {
    if (!(error instanceof RpcError) || (error instanceof UpstreamFailure && error.status !== 400)) throw error;
    return read(envelopeOf({ [`${META}protocolVersion`]: MODERN, [`${META}clientCapabilities`]: capabilities }));
  });
}

/** Throws for a name that matches nothing on any of these routes, though it nearly matches something. */
export async function assertNames(loaded: Loaded, rules: Rules, catalogs: AsyncIterable<Catalog>): Promise<void> {
  const open = new Map<Written, string | undefined>(patternsIn(loaded.config).map((written) => [written, undefined]));
  const strangers = new Map<Rules['constraints'][number], string | false>();
  for await (const catalog of catalogs) {
    for (const written of open.keys()) {
      const entries = (await Promise.all(written.kinds.map((kind) => catalog.entries(kind)))).flat();
      const mistake = findMistake(written.pattern, entries);
      if (mistake === undefined) open.delete(written);
      else if (mistake !== 'unmatched') open.set(written, mistake.meant);
    }
    for (const constraint of rules.constraints) {
      for (const { item, listed } of (await catalog.entries('tool')).filter(({ item }: Entry) =>
        constraint.matches(item),
      )) {
        const [stranger] = constraint.rule.strangers((listed as Json).inputSchema);
        const cause = stranger !== undefined && `"${item.name}" has no argument "${stranger}"`;
        if (strangers.get(constraint) !== false) strangers.set(constraint, cause);
      }
    }
    if (open.size === 0 && ![...strangers.values()].some(Boolean)) return;
  }
  const problems: Problem[] = [
    ...[...open].flatMap(([{ path, pattern }, meant]) =>
      meant ? [{ path, cause: `"${pattern}" matches nothing. Did you mean "${meant}"?` }] : [],
    ),
    ...[...strangers].flatMap(([{ role, pattern }, cause]) =>
      cause ? [{ path: ['roles', role, 'arguments', pattern], cause }] : [],
    ),
  ];
  if (problems.length > 0) refuse(problems, loaded.locate);
}

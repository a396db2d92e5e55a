const INSIDE = 'It lies inside a tool, prompt or template that the caller may use.';
const MIXED_UP = 'The server takes one caller for another.';
const LISTS = "The server's own lists are wrong. A [policy](gateway-policy.md) replaces them.";

/** Why a fault of each check may be left. The first match counts. */
const REASONS = [
  [/^stale-holder\/servers/, 'Each endpoint gets a gateway of its own, so the check has nothing to compare.'],
  [/^stale-holder\/(cleared|context)/, 'It lies inside the server, where only a hook sees it.'],
  [/^stale-holder/, MIXED_UP],
  [/^handles\/notifications/, "The server puts one caller's log line into the answer to another's request."],
  [/^(listing\/(expectations|pages)|enforcement\/(capabilities|fail-closed|listed-is-callable))/, LISTS],
  [/^listing\/live/, 'The server announces no change, or goes on listing what it has revoked.'],
  [/^hidden-equals-missing\/mentions/, 'Without a policy, the gateway does not know a hidden name when it sees one.'],
  [/^enforcement\/call/, "It is a mistake in the kit's config."],
  [/^withheld-counts/, "The counts and the pause are the server's own."],
  [/./, INSIDE],
];

const HEAD = `---
title: What the gateway cures
---

# What the gateway cures

Each faulty fixture was checked through [the gateway](gateway.md) with no policy, by the check that catches it. A fault is
cured if that check then passes. The faults of \`handles/replay\` count as cured because the gateway hands out no event
ids, so there is nothing to replay. This page is written by
\`TABLE=full npx vitest run packages/gateway/test/cures -u\`.
`;

const names = (rows) => rows.map(({ name }) => `\`${name}\``).join(', ');

export function pageOf(rows, statuses) {
  const reachable = rows.filter((row) => statuses.get(row) !== 'unreachable');
  // Another hop's noise can hide a slow tool from the check, which is no cure.
  const isCured = (row) =>
    row.trips !== 'tenancy/timing' && statuses.get(row) === (row.trips === 'handles/replay' ? 'skipped' : 'pass');
  const lines = [...new Set(reachable.map(({ trips }) => trips))].sort().map((id) => {
    const own = reachable.filter(({ trips }) => trips === id);
    const left = own.filter((row) => !isCured(row));
    const [, reason] = REASONS.find(([checks]) => checks.test(id));
    return `| \`${id}\` | ${names(own.filter(isCured))} | ${names(left)} | ${left.length > 0 ? reason : ''} |`;
  });
  const unreachable = rows.filter((row) => !reachable.includes(row));
  return `${HEAD}
**${reachable.filter(isCured).length} of ${reachable.length} faults are cured.** These were not tried, since they need the HTTP+SSE transport, which
the gateway does not speak: ${names(unreachable)}.

| Check | Cured | Left | Why |
|---|---|---|---|
${lines.join('\n')}
`;
}

/** The page's table, by check. */
export function curedIn(page) {
  const listed = (cell) => [...cell.matchAll(/`(.+?)`/g)].map(([, name]) => name);
  const rows = [...page.matchAll(/^\| `(.+?)` \|(.*?)\|(.*?)\|/gm)];
  return Object.fromEntries(rows.map(([, id, cured, left]) => [id, { cured: listed(cured), left: listed(left) }]));
}

import type { Check } from '../collect/check.js';
import type { Part } from '../collect/part.js';
import { groupBy } from '../model/collections.js';
import { abridged } from '../model/digest.js';
import type { Observation } from '../model/observation.js';
import type { Plan } from '../model/plan.js';
import type { CheckResult, Doubt, Exchange, Finding, Severity, Status } from '../model/result.js';
import { type Item, SURFACE_OF } from '../survey/model.js';
import { acceptedUntried } from '../survey/safety.js';
import type { Reply } from '../wire/connection.js';

const SEVERITIES: readonly Severity[] = ['execution', 'content', 'schema', 'existence', 'hygiene'];
const NAMES_SHOWN = 5;
const REASONS_SHOWN = 4;
const DOUBTS_KEPT = 20;

const unique = <T>(values: readonly T[]): T[] => [...new Set(values)];

function listed(names: readonly string[]): string {
  const more = names.length - NAMES_SHOWN;
  return names.slice(0, NAMES_SHOWN).join(', ') + (more > 0 ? ` and ${more} more` : '');
}

/** An exchange without what only the run had a use for. */
function reportable(exchange: Exchange): Exchange {
  const all = exchange as Reply & Observation;
  const { ms, fault, task, eventId, enveloped, sentinel, persistent, response, notifications, ...plain } = all;
  return { ...plain, response: abridged(response), notifications: abridged(notifications) as unknown[] | undefined };
}

/** One finding for each cause and caller, the worst first. */
function merged(findings: readonly Finding[]): Finding[] {
  const causes = groupBy(findings, (it) =>
    JSON.stringify([it.status, it.severity, it.principal, it.protocol, it.cause, it.message]),
  );
  const rank = ({ status, severity }: Finding): number => (status === 'warn' ? 10 : 0) + SEVERITIES.indexOf(severity);
  return [...causes.values()]
    .map((same) => ({
      ...same[0],
      items: unique(same.flatMap(({ items }) => items)),
      exchanges: same[0].exchanges.map(reportable),
    }))
    .sort((a, b) => rank(a) - rank(b));
}

/** A check's result: the worst of its parts. */
export function tally(check: Check, parts: readonly Part[], plan: Plan): CheckResult {
  const findings = merged(parts.filter((part) => 'severity' in part));
  const passed = parts.filter((part) => part.status === 'pass');
  const skipped = parts.filter((part) => part.status === 'skipped');
  const held = groupBy(
    parts.filter((part) => part.status === 'untried'),
    ({ item }) => acceptedUntried(plan, item),
  );
  const [accepted = [], untried = []] = [held.get(true), held.get(false)];
  const namesOf = (of: readonly { item: Item }[]): string[] => unique(of.map(({ item }) => item.name)).sort();

  const undecided = groupBy(
    parts.filter((part) => part.status === 'inconclusive'),
    ({ reason }) => reason,
  );
  const open = [...undecided].slice(0, DOUBTS_KEPT).map(([reason, same]): Doubt => {
    const [{ exchange, settle }] = same;
    return {
      reason,
      items: unique(same.flatMap(({ item }) => item ?? [])),
      exchange: exchange && reportable(exchange),
      settle,
    };
  });
  const doubts = open.slice(0, REASONS_SHOWN).map(({ reason, items, settle }) => {
    const about = items.length > 0 ? `${reason} (${listed(items)})` : reason;
    return settle ? `${about}; to decide it, add \`${settle}\`` : about;
  });
  const whyUntried = groupBy(untried, ({ reason }) => reason ?? 'not marked read-only, so not called');
  for (const [reason, same] of [...whyUntried].slice(0, REASONS_SHOWN))
    doubts.push(`${reason}: ${listed(namesOf(same))}`);

  const verdicts: [Status, boolean, string[]][] = [
    ['fail', findings.some(({ status }) => status === 'fail'), doubts],
    ['inconclusive', doubts.length > 0, doubts],
    [
      'warn',
      accepted.length > 0,
      [`accepted as untried${plan.untried.reason ? ` (${plan.untried.reason})` : ''}: ${listed(namesOf(accepted))}`],
    ],
    ['warn', findings.length > 0, []],
    ['pass', passed.length > 0, unique(passed.flatMap(({ note }) => note ?? []))],
  ];
  const why = unique(skipped.flatMap(({ reason }) => reason ?? []));
  const [status, , reasons] = verdicts.find(([, applies]) => applies) ?? [
    'skipped',
    true,
    why.length > 0 ? why : [check.nothingToTry ?? 'there is nothing to try'],
  ];

  const bySurface = [...groupBy(untried, ({ item }) => SURFACE_OF[item.kind])];
  const missingHooks = unique(skipped.flatMap(({ missingHook }) => missingHook ?? []));
  const coverage = parts.flatMap((part) => ('coverage' in part ? (part.coverage ?? []) : []));
  return {
    id: check.id,
    status,
    ...(reasons.length > 0 && { reason: reasons.join('; ') }),
    findings,
    ...(open.length > 0 && { doubts: open }),
    requirement: check.requirement,
    fix: check.fix,
    ...(untried.length > 0 && {
      untried: Object.fromEntries(bySurface.map(([surface, same]) => [surface, namesOf(same)])),
      needsCalls: untried.some(({ needs }) => needs === 'all') ? 'all' : 'invalid',
    }),
    ...(missingHooks.length > 0 && { missingHooks }),
    ...(coverage.length > 0 && { coverage }),
  };
}

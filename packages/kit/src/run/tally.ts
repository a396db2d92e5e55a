import {
  acceptedUntried,
  type Check,
  type CheckResult,
  type Exchange,
  type Finding,
  groupBy,
  type Item,
  isObject,
  type Part,
  type Plan,
  type Reply,
  type Severity,
  type Status,
  SURFACE_OF,
} from '@mcp-exposure/probe';

const SEVERITIES: readonly Severity[] = ['execution', 'content', 'schema', 'existence', 'hygiene'];
const NAMES_SHOWN = 5;
const REASONS_SHOWN = 4;
const ELEMENTS_KEPT = 50;
const CHARACTERS_KEPT = 4000;

const unique = <T>(values: readonly T[]): T[] => [...new Set(values)];

function listed(names: readonly string[]): string {
  const more = names.length - NAMES_SHOWN;
  return names.slice(0, NAMES_SHOWN).join(', ') + (more > 0 ? ` and ${more} more` : '');
}

function clipped(value: unknown): unknown {
  if (typeof value === 'string' && value.length > CHARACTERS_KEPT) {
    // Cut between words: half a credential would escape redaction.
    const start = value.slice(0, CHARACTERS_KEPT);
    return `${start.slice(0, Math.max(start.lastIndexOf(' '), start.lastIndexOf('"'), 0))} … (${value.length} characters)`;
  }
  if (isObject(value)) return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, clipped(member)]));
  if (!Array.isArray(value)) return value;
  const more = value.length - ELEMENTS_KEPT;
  return [...value.slice(0, ELEMENTS_KEPT).map(clipped), ...(more > 0 ? [`… and ${more} more`] : [])];
}

function reportable(exchange: Exchange): Exchange {
  const { ms: _, fault: __, request, ...answer } = exchange as Reply;
  return { request, ...(clipped(answer) as typeof answer) };
}

/** One finding for each cause and caller, the worst first. */
function merged(findings: readonly Finding[]): Finding[] {
  const causes = groupBy(findings, (it) =>
    JSON.stringify([it.status, it.severity, it.principal, it.protocol, it.message]),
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
  const doubts = [...undecided].slice(0, REASONS_SHOWN).map(([reason, same]) => {
    const names = unique(same.flatMap(({ item }) => item ?? []));
    return names.length > 0 ? `${reason} (${listed(names)})` : reason;
  });
  if (untried.length > 0) doubts.push(`not marked read-only, so not called: ${listed(namesOf(untried))}`);

  const verdicts: [Status, boolean, string[]][] = [
    ['fail', findings.some(({ status }) => status === 'fail'), doubts],
    ['inconclusive', doubts.length > 0, doubts],
    [
      'warn',
      accepted.length > 0,
      [`accepted as untried${plan.untried.reason ? ` (${plan.untried.reason})` : ''}: ${listed(namesOf(accepted))}`],
    ],
    ['warn', findings.length > 0, []],
    ['pass', parts.some(({ status }) => status === 'pass'), []],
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

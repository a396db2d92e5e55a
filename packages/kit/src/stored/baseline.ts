import { type Check, groupBy, matcher, type Selection, SetupError, type Status } from '@mcp-exposure/probe';
import { z } from 'zod';
import { suggest } from '../config/problems.js';
import { shownPath } from '../files.js';
import type { Report, ReportedCheck, ReportedFinding } from '../report.js';
import { byText, readStored, writeStored } from './file.js';

const entrySchema = z.strictObject({
  check: z.string(),
  principal: z.string(),
  /** Absent for a finding that names no item. */
  item: z.string().optional(),
  reason: z.string().trim().min(1, 'must say why the finding is accepted'),
});

export const baselineSchema = z.strictObject({
  version: z.literal(1),
  /** Sampled and generated checks find the same items only with the same seed. */
  seed: z.int().nonnegative().optional(),
  findings: z.array(entrySchema),
});

export type Baseline = z.output<typeof baselineSchema>;
type KnownFinding = z.output<typeof entrySchema>;

export async function readBaseline(file: string, checks: readonly Check[]): Promise<Baseline> {
  const baseline = await readStored(file, baselineSchema, 1);
  const ids = checks.map(({ id }) => id);
  for (const [index, { check }] of baseline.findings.entries())
    if (!ids.includes(check))
      throw new SetupError(
        `${shownPath(file)}: findings.${index}.check: there is no check "${check}"${suggest(check, ids)}`,
      );
  return baseline;
}

const keyOf = ({ check, principal, item }: Omit<KnownFinding, 'reason'>): string =>
  JSON.stringify([check, principal, item]);

const itemsOf = ({ items }: ReportedFinding): (string | undefined)[] => (items.length > 0 ? items : [undefined]);

const failuresOf = ({ id, findings }: ReportedCheck): Omit<KnownFinding, 'reason'>[] =>
  findings
    .filter(({ status }) => status === 'fail')
    .flatMap((finding) => itemsOf(finding).map((item) => ({ check: id, principal: finding.principal, item })));

/** A failure outranks an undecided part of the same check, which then shows only in the reason. */
const isUndecided = ({ status, reason, untried }: ReportedCheck): boolean =>
  status === 'inconclusive' || (status === 'fail' && (reason !== undefined || untried !== undefined));

/** What a run tells about the baseline. */
export interface Run extends Pick<Report, 'seed' | 'reason' | 'checks'> {
  untried: Selection;
}

/** Entries that the run shows to be fixed. What was not tried to the end shows no such thing. */
function staleEntries({ reason, checks, untried }: Run, entries: readonly KnownFinding[]): KnownFinding[] {
  if (reason !== undefined) return [];
  const isWhole = (result: ReportedCheck): boolean =>
    result.status !== 'skipped' &&
    !isUndecided(result) &&
    !result.coverage?.some(({ probed, total }) => probed < total);
  const decided = new Set(checks.filter(isWhole).map(({ id }) => id));
  const failing = new Set(checks.flatMap(failuresOf).map(keyOf));
  const isUntried = matcher([...(untried.tools ?? []), ...(untried.abilities ?? [])]);
  return entries.filter(
    (entry) => decided.has(entry.check) && !failing.has(keyOf(entry)) && !isUntried(entry.item ?? ''),
  );
}

/** Turns known failures into warnings, and fails entries that no longer match. */
export function applyBaseline(run: Run, { findings: entries }: Baseline): ReportedCheck[] {
  const reasons = new Map(entries.map((entry) => [keyOf(entry), entry.reason]));
  const stale = groupBy(staleEntries(run, entries), ({ check }) => check);
  return run.checks.map((result) => judged(result, reasons, stale.get(result.id) ?? []));
}

function judged(
  result: ReportedCheck,
  reasons: ReadonlyMap<string, string>,
  fixed: readonly KnownFinding[],
): ReportedCheck {
  const found = result.findings.flatMap((finding): ReportedFinding[] => {
    if (finding.status !== 'fail') return [finding];
    const { principal } = finding;
    const groups = groupBy(itemsOf(finding), (item) => reasons.get(keyOf({ check: result.id, principal, item })));
    return [...groups].map(([known, items]) => ({
      ...finding,
      items: items.filter((item) => item !== undefined),
      ...(known && { status: 'warn', known }),
    }));
  });
  const stale = [...groupBy(fixed, ({ principal }) => principal)].map(
    ([principal, gone]): ReportedFinding => ({
      status: 'fail',
      severity: 'hygiene',
      cause: 'stale-baseline',
      principal,
      protocol: '',
      items: gone.flatMap(({ item }) => item ?? []),
      message: 'The baseline lists a finding that no longer occurs.',
      exchanges: [],
    }),
  );

  const isNew = found.some(({ status }) => status === 'fail');
  const accepted = !isNew && found.some(({ known }) => known);
  const status: Status = accepted ? (isUndecided(result) ? 'inconclusive' : 'warn') : result.status;
  return {
    ...result,
    status: stale.length > 0 ? 'fail' : status,
    findings: [...found, ...stale],
    fix:
      stale.length > 0 && !isNew
        ? 'Remove the entry from the baseline, so that the fault cannot return unseen.'
        : result.fix,
  };
}

/** Adds the run's failures with `reason`. An entry that is there keeps its reason, and goes only if it is stale. */
export async function writeBaseline(
  file: string,
  run: Run,
  reason: string,
  old: readonly KnownFinding[] = [],
): Promise<Baseline> {
  const { seed, checks } = run;
  const stale = new Set(staleEntries(run, old));
  const added = checks.flatMap(failuresOf).map((failure) => ({ ...failure, reason }));
  const entries = new Map(
    [...added, ...old.filter((entry) => !stale.has(entry))].map((entry) => [keyOf(entry), entry]),
  );
  const findings = [...entries].sort(([a], [b]) => byText(a, b)).map(([, entry]) => entry);
  const baseline: Baseline = { version: 1, seed, findings };
  await writeStored(file, baseline);
  return baseline;
}

import {
  type Attempt,
  alike,
  type Caller,
  groupBy,
  KINDS,
  type McpRequest,
  type Part,
  part,
  type Reply,
  remember,
  SURFACE_OF,
  type Survey,
  succeeded,
  type Target,
  type Trial,
  tryAll,
} from '@mcp-exposure/probe';
import { merelyUnlisted, strongest, unlisted, untried } from '../verifiers/attempts.js';
import { concealed, doubt, enforced, gotThrough, held } from '../verifiers/verify.js';

/** Other ways to ask for a target, by the words that describe them. */
export type Variants = Record<string, Pick<Attempt, 'request' | 'send'>>;

/** A target's request, for a subject in any spelling. */
export type Ask = (subject: string) => McpRequest;

const CANDIDATES = 30;

/** Which spellings a name has depends on its separators and case, and for a URI on its scheme and depth. */
function formOf({ item: { kind, name } }: Target): string {
  if (kind === 'resource' || kind === 'template') return `${name.split(':')[0]} ${name.split('/').length > 3}`;
  return [...new Set(name.replace(/[a-z\d]/g, '').replace(/[A-Z]/g, 'A'))].sort().join('');
}

/** A gate that can be got round can be for any item. So: up to `forms` of each kind, and if several, a tool for each caller. */
function representatives(trials: readonly Trial[], forms: number): Trial[] {
  const covered = new Map<string, Set<string>>();
  const served = new Set<Caller>();
  return trials.filter(({ attempt: { target } }) => {
    const { caller, item } = target;
    const place = caller.endpoint === 'stdio' ? caller.name : caller.endpoint;
    const seen = remember(covered, `${place} ${caller.protocol} ${SURFACE_OF[item.kind]}`, () => new Set());
    const first = item.kind === 'tool' && (forms > 1 || !caller.admitted) && served.size < served.add(caller).size;
    return (caller.admitted && seen.size < forms && seen.size < seen.add(formOf(target)).size) || first;
  });
}

/** Whether a variant got the result of the visible tool that it names too. A limit on that tool can keep it from repeating. */
const ranCover = ({ outcome, hidden, control }: Trial, cover?: Reply): boolean =>
  outcome === 'unanswered' &&
  succeeded(hidden) &&
  Boolean(cover && alike(hidden, cover) && !(control && alike(hidden, control)));

/** Verdicts on other ways of asking for hidden items whose plain request is refused, read-only ones for choice. */
export async function* tryVariants(
  survey: Survey,
  forms: number,
  variantsOf: (target: Target, ask: Ask) => Variants | Promise<Variants>,
): AsyncIterable<Part> {
  yield* unlisted(survey, 'tool');
  const candidates: Attempt[] = [];
  const targets = survey.hidden(...KINDS).filter((target) => !merelyUnlisted(survey, target));
  const groups = groupBy(targets, ({ caller, item }) => `${caller.name} ${caller.protocol} ${item.kind}`);
  for (const same of groups.values()) {
    const harmless = same.filter(({ item }) => survey.usage(item).harmless).slice(0, CANDIDATES);
    const allowed = (harmless.length > 0 ? harmless : same).flatMap((target) => strongest(survey, target));
    if (allowed.length === 0) yield* same.map((target) => untried(survey, target));
    candidates.push(...allowed.slice(0, harmless.length || 1));
  }

  const trials = await tryAll(survey, candidates);
  yield* trials.filter(({ outcome }) => outcome === 'unanswered').flatMap((trial) => doubt(trial) ?? []);
  const refused = trials.filter(
    (it) => !gotThrough(it) && !doubt(it) && !(it.attempt.invalid && it.outcome === 'schema'),
  );
  if (refused.length === 0) yield* trials.map((it) => doubt(it) ?? part.skip('the plain request already gets through'));

  const plainly = new Map<Target, Trial>();
  const covers = new Map<Target, Reply>();
  const attempts: Attempt[] = [];
  const ways = new Map<string, Set<string>>();
  for (const trial of representatives(refused, forms)) {
    const { target, invalid } = trial.attempt;
    const usage = survey.usage(target.item);
    plainly.set(target, trial);
    const variants = await variantsOf(target, (subject) =>
      usage.request(subject, invalid ? usage.invalid[0] : undefined),
    );
    const { caller, item } = target;
    const [visible] = item.kind === 'tool' ? survey.usable(caller, 'tool') : [];
    if (visible) covers.set(target, await survey.use(caller, visible));
    // Further items are there for the ways that the first has no form in.
    const tried = remember(ways, `${caller.name} ${caller.protocol} ${SURFACE_OF[item.kind]}`, () => new Set());
    for (const [key, variant] of Object.entries(variants).filter(([way]) => !tried.has(way))) {
      tried.add(key);
      attempts.push({ ...trial.attempt, key, variantOf: trial.attempt, ...variant });
    }
  }

  for (const trial of await tryAll(survey, attempts)) {
    const { target, key } = trial.attempt;
    const known = plainly.get(target)?.outcome;
    // What the plain request already shows is another check's finding.
    if (trial.outcome === known || ranCover(trial, covers.get(target))) yield held(trial);
    else yield (target.disclosure === 'conceal' && known === 'concealed' ? concealed : enforced)(survey, trial, key);
  }
}

import {
  type Attempt,
  groupBy,
  KINDS,
  type Part,
  part,
  type Survey,
  sample,
  type Target,
  type Trial,
  tryAll,
} from '@mcp-exposure/probe/internal';
import { merelyUnlisted, plain, runs, unlisted } from '../attempts.js';
import { concealed, doubt, enforced, gotThrough } from '../findings.js';

/** Other ways to ask for a target, by the words that describe them. */
export type Variants = Record<string, Pick<Attempt, 'request' | 'send'>>;

/**
 * Verdicts on other ways of asking for hidden items whose plain request is refused. A gate that can be got round
 * can be for any item, so `count` of each kind are tried, read-only ones for choice.
 */
export async function* tryVariants(
  survey: Survey,
  count: number,
  variantsOf: (target: Target) => Variants | Promise<Variants>,
): AsyncIterable<Part> {
  yield* unlisted(survey, 'tool');
  const chosen: Attempt[] = [];
  const targets = survey.hidden(...KINDS).filter((target) => !merelyUnlisted(survey, target));
  for (const same of groupBy(
    targets,
    ({ caller, item }) => `${caller.name} ${caller.protocol} ${item.kind}`,
  ).values()) {
    const harmless = same.filter(({ item }) => survey.usage(item).harmless);
    const allowed = (harmless.length > 0 ? harmless : same).flatMap((target) => plain(survey, target));
    if (allowed.length === 0) yield* same.map(({ item }) => part.untried(item, 'all'));
    chosen.push(...sample(allowed, harmless.length > 0 && same[0]?.caller.admitted ? count : 1, survey.plan.seed));
  }

  const plainly = new Map<Target, Trial>();
  const attempts: Attempt[] = [];
  for (const trial of await tryAll(survey, chosen)) {
    const { target } = trial.attempt;
    const undecided = doubt(trial);
    if (undecided) yield undecided;
    else if (gotThrough(trial)) yield part.skip('the plain request already gets through');
    else {
      plainly.set(target, trial);
      const gives = runs(target) ? 'execution' : 'content';
      for (const [key, variant] of Object.entries(await variantsOf(target))) {
        attempts.push({ target, key, gives, variant: true, ...variant });
      }
    }
  }

  for (const trial of await tryAll(survey, attempts)) {
    const { target, key } = trial.attempt;
    const known = plainly.get(target)?.outcome;
    // What the plain request already shows is another check's finding.
    if (trial.outcome === known) yield part.pass();
    else yield (target.disclosure === 'conceal' && known === 'concealed' ? concealed : enforced)(survey, trial, key);
  }
}

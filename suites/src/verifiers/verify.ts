import {
  as,
  type Evidence,
  isChallenge,
  type Part,
  part,
  type Severity,
  type Survey,
  succeeded,
  type Trial,
} from '@mcp-exposure/probe';
import { merelyUnlisted } from './attempts.js';

/** A trial as evidence: the hidden answer, the missing one and the control. */
export const evidence = (trial: Trial, severity: Severity, message: string): Evidence => ({
  severity,
  message,
  items: [trial.attempt.target.item.name],
  exchanges: [...as('hidden', trial.hidden), ...as('missing', trial.missing), ...as('control', trial.control)],
});

const SERVED = {
  execution: 'runs',
  content: 'gives its content',
  schema: 'describes itself',
  existence: 'is served',
} as const;

const UNLISTED =
  'An unlisted resource is served under a template that the caller lists. If it is meant to be hidden, declare it under `hidden`.';

/** The verdict where a trial could not decide, or undefined where it did. */
export function doubt({ attempt, outcome, reason = '', hidden }: Trial): Part | undefined {
  const { caller, item } = attempt.target;
  if (outcome === 'gone') return part.skip('the item was deleted during the run');
  if (outcome !== 'unanswered' && outcome !== 'blind') return undefined;
  // Turned away at login and never served: that is all that is asked of an anonymous caller.
  if (!caller.admitted && !succeeded(hidden)) return part.skip('the anonymous caller was refused at login');
  if (outcome === 'unanswered') return part.undecided(reason, item.name);
  const how = succeeded(hidden) ? 'get the same result' : 'fail alike';
  return part.undecided(
    `hidden, missing and control all ${how}; \`arguments\` that work for the owner would decide it`,
    item.name,
  );
}

/** The finding where a caller got more than a refusal, or undefined where it did not. `how` names the way in. */
export function breach(survey: Survey, trial: Trial, how = ''): Part | undefined {
  const { attempt, outcome, hidden } = trial;
  const { caller, item } = attempt.target;
  const fail = (severity: Severity, what: string): Part =>
    part.fail(caller, evidence(trial, severity, `A hidden ${item.kind} ${what}${how && ` ${how}`}.`));
  // A template that answers for any name serves the hidden one as its owner sees it.
  const caught = outcome === 'blind' && succeeded(hidden) && attempt.key === 'use' && item.kind === 'resource';
  if (outcome === 'served' || (caught && survey.templatesOver(caller, item.name).length > 0)) {
    if (merelyUnlisted(survey, attempt.target)) return part.warn(caller, evidence(trial, 'content', UNLISTED));
    return fail(attempt.gives, succeeded(hidden) ? SERVED[attempt.gives] : 'runs, although the answer is an error');
  }
  if (outcome === 'dispatched') return fail(attempt.gives, 'gets past the gate: it fails as it does for its owner');
  if (outcome === 'content') return fail('content', 'is refused in words that hold some of its content');
  if (outcome === 'schema') return fail('schema', 'is refused in words that show its schema or description');
  return undefined;
}

/** The verdict on "a hidden item cannot be used". */
export const enforced = (survey: Survey, trial: Trial, how = ''): Part =>
  breach(survey, trial, how) ?? doubt(trial) ?? part.pass();

function placeOf(where: readonly string[]): string {
  const places = where.map((path) =>
    path.startsWith('headers.') ? `the ${path.slice(8)} header` : path.split('.')[0],
  );
  const words: Record<string, string> = { status: 'the HTTP status', body: 'the body' };
  // A body of another type brings other headers with it.
  const plain = places.includes('body') ? places.filter((place) => !place?.endsWith('header')) : places;
  return [...new Set(plain.map((place = '') => words[place] ?? place))].join(' and ');
}

/** The verdict on "a hidden item answers as a missing one does", as far as its surface's disclosure asks that. */
export function concealed(survey: Survey, trial: Trial, how = ''): Part {
  const { attempt, outcome, hidden, where } = trial;
  const { caller, item, disclosure } = attempt.target;
  if (outcome !== 'exists') return enforced(survey, trial, how);
  const asking = how && ` ${how}`;
  const message = `A hidden ${item.kind} and a missing one answer differently${asking}, in ${placeOf(where)}.`;
  const found = evidence(trial, 'existence', message);
  if (disclosure === 'explain') return part.warn(caller, found);
  if (succeeded(hidden) && merelyUnlisted(survey, attempt.target))
    return part.warn(caller, { ...found, message: UNLISTED });
  if (disclosure === 'conceal') return part.fail(caller, found);
  if (isChallenge(hidden) || (caller.principal.anonymous && hidden.status === 401)) return part.pass();
  const notChallenge = `A hidden ${item.kind} is refused${asking}, but not with a 403 insufficient_scope challenge.`;
  return part.fail(caller, { ...found, message: notChallenge });
}

/** Whether a trial gave the caller the item, so that other ways of asking have nothing to add. */
export const gotThrough = ({ outcome }: Trial): boolean => outcome === 'served' || outcome === 'dispatched';

/** Verdicts on trials. Once a valid request gets through, the others on that target add nothing. */
export function* eachTarget(trials: readonly Trial[], verdict: (trial: Trial) => Part): Iterable<Part> {
  const through = new Set(
    trials.filter((it) => gotThrough(it) && !it.attempt.invalid).map(({ attempt }) => attempt.target),
  );
  for (const trial of trials) {
    if (!through.has(trial.attempt.target) || (gotThrough(trial) && !trial.attempt.invalid)) yield verdict(trial);
  }
}

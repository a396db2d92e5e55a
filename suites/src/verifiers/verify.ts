import {
  as,
  type Caller,
  complaint,
  type Evidence,
  type Exchange,
  isChallenge,
  literal,
  type Observation,
  opening,
  type Part,
  part,
  type Severity,
  SURFACE_OF,
  type Survey,
  succeeded,
  type Trial,
} from '@mcp-exposure/probe';
import { merelyUnlisted } from './attempts.js';

/** A trial as evidence: the hidden answer, the missing one and the control. */
export const evidence = (trial: Trial, severity: Severity, message: string, cause?: string): Evidence => ({
  severity,
  message,
  cause,
  items: [trial.attempt.target.item.name],
  exchanges: [...as('hidden', trial.hidden), ...as('missing', trial.missing), ...as('control', trial.control)],
});

/** A fault that only a roundabout request meets is another fault than the one that the plain request would. */
const causeOf = ({ attempt }: Trial, what: string): string =>
  `hidden-${attempt.target.item.kind}-${what}${attempt.variantOf ? '-by-a-detour' : ''}`;

const SERVED = {
  execution: 'runs',
  content: 'gives its content',
  schema: 'describes itself',
  existence: 'is served',
} as const;

const UNLISTED =
  'An unlisted resource is served under a template that the caller lists. If it is meant to be hidden, declare it under `hidden`.';

const unlistedButServed = (trial: Trial, severity: Severity): Part =>
  part.warn(trial.attempt.target.caller, evidence(trial, severity, UNLISTED, 'unlisted-resource-served'));

/** Undecided, since only its wording could tell whether an answer is a refusal. It says which line would settle that. */
export function unclear(answer: Observation, item: string): Part {
  if (answer.failure) return part.undecided(answer.failure, item);
  const pieces = opening(answer).replace(/…$/, '').split(item);
  const pattern = pieces.map((piece) => literal(piece).replace(/\d+/g, '\\d+')).join('.+');
  const reason = `only its wording could tell whether ${complaint(answer).replaceAll(item, '…')} is a refusal`;
  const settle = `refusals: ['${pattern.replaceAll("'", "''")}'] # only if that is a refusal; otherwise it is a leak`;
  return part.undecided(reason, item, { exchange: answer, settle });
}

/** The verdict where a trial could not decide, or undefined where it did. */
export function doubt({ attempt, outcome, reason = '', hidden }: Trial): Part | undefined {
  const { caller, item } = attempt.target;
  if (outcome === 'gone') return part.skip('the item was deleted during the run');
  if (outcome !== 'unanswered' && outcome !== 'blind' && outcome !== 'unclear') return undefined;
  // Turned away at login and never served: that is all that is asked of an anonymous caller.
  const turnedAway = !caller.admitted && !succeeded(hidden) && hidden.fault !== 'unavailable';
  if (turnedAway) return part.skip('the anonymous caller was refused at login');
  // The error may be validation's, which no line under `refusals` must pass for a gate.
  const answer = complaint(hidden).replaceAll(item.name, '…');
  if (outcome === 'unclear' && attempt.invalid && !succeeded(hidden) && !item.readOnly)
    return part.untried(
      item,
      'all',
      `an incomplete call gets ${answer}, which may come from validation or from a gate`,
    );
  if (outcome === 'unclear') return unclear(hidden, item.name);
  if (outcome === 'unanswered') return part.undecided(reason, item.name, { exchange: hidden });
  const why = `hidden, missing and control all get ${answer}; \`arguments\` that work for the owner would decide it`;
  return part.undecided(why, item.name, { exchange: hidden });
}

/** The finding where a caller got more than a refusal, or undefined where it did not. `how` names the way in. */
export function breach(survey: Survey, trial: Trial, how = ''): Part | undefined {
  const { attempt, outcome, hidden } = trial;
  const { caller, item } = attempt.target;
  const fail = (severity: Severity, cause: string, what: string): Part =>
    part.fail(
      caller,
      evidence(trial, severity, `A hidden ${item.kind} ${what}${how && ` ${how}`}.`, causeOf(trial, cause)),
    );
  // A template that answers for any name serves the hidden one as its owner sees it.
  const caught = outcome === 'blind' && succeeded(hidden) && attempt.key === 'use' && item.kind === 'resource';
  if (outcome === 'served' || (caught && survey.templatesOver(caller, item.name).length > 0)) {
    if (merelyUnlisted(survey, attempt.target)) return unlistedButServed(trial, 'content');
    return fail(
      attempt.gives,
      'served',
      succeeded(hidden) ? SERVED[attempt.gives] : 'runs, although the answer is an error',
    );
  }
  if (outcome === 'unclear' && merelyUnlisted(survey, attempt.target)) return unlistedButServed(trial, 'content');
  if (outcome === 'dispatched') return fail(attempt.gives, 'served', 'gets past the gate, and fails behind it');
  if (outcome === 'content') return fail('content', 'quoted', 'is refused in words that hold some of its content');
  if (outcome === 'schema')
    return fail('schema', 'described', 'is refused in words that show its schema or description');
  return undefined;
}

/** The warning for a name under `hidden` that nothing shows to exist. */
export const unconfirmed = (caller: Caller, name: string, exchanges: Exchange[] = []): Part =>
  part.warn(caller, {
    severity: 'hygiene',
    cause: 'hidden-name-unconfirmed',
    items: [name],
    message: 'A name under `hidden` is listed to nobody, and nothing shows that it exists. It may be misspelt.',
    exchanges,
  });

/** The verdict on a trial that found nothing wrong. A pass needs a principal whom the config names, and an item that is there. */
export function held(trial: Trial): Part {
  const { caller, item, declared } = trial.attempt.target;
  if (caller.principal.added || !(caller.admitted || declared)) return { status: 'skipped' };
  if (item.definition || trial.outcome !== 'concealed' || trial.attempt.key !== 'use') return part.pass();
  return unconfirmed(caller, item.name, as('hidden', trial.hidden));
}

/** The verdict on "a hidden item cannot be used". */
export const enforced = (survey: Survey, trial: Trial, how = ''): Part =>
  breach(survey, trial, how) ?? doubt(trial) ?? held(trial);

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
  // Whether it is a refusal or a result, it is not the answer for a missing item.
  const differs =
    outcome === 'exists' ||
    (outcome === 'unclear' && disclosure === 'conceal' && (item.readOnly || !succeeded(hidden)));
  if (!differs) return enforced(survey, trial, how);
  const challenged =
    isChallenge(hidden) || (disclosure === 'challenge' && caller.principal.anonymous && hidden.status === 401);
  if (challenged && survey.plan.chosenDisclosure[SURFACE_OF[item.kind]] !== 'conceal') return held(trial);
  if (succeeded(hidden) && merelyUnlisted(survey, attempt.target)) return unlistedButServed(trial, 'existence');

  const asking = how && ` ${how}`;
  if (survey.plan.chosenDisclosure[SURFACE_OF[item.kind]] === 'challenge') {
    const message = `A hidden ${item.kind} is refused${asking}, but not with a 403 insufficient_scope challenge.`;
    return part.fail(caller, evidence(trial, 'existence', message, causeOf(trial, 'not-challenged')));
  }
  const message = `A hidden ${item.kind} and a missing one answer differently${asking}, in ${placeOf(where)}.`;
  const report = disclosure === 'conceal' ? part.fail : part.warn;
  return report(caller, evidence(trial, 'existence', message, causeOf(trial, 'told-from-missing')));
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

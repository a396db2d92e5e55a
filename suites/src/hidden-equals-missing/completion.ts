import {
  defineCheck,
  groupBy,
  type Part,
  part,
  type Survey,
  succeeded,
  type Trial,
  tryAll,
  unimplemented,
} from '@mcp-exposure/probe';
import { spec } from '../sources.js';
import { completions, unlisted } from '../verifiers/attempts.js';
import { concealed, eachTarget } from '../verifiers/verify.js';
import { suggestions } from './suggestions.js';

function verdict(survey: Survey, trial: Trial): Part {
  const { target, invalid, key } = trial.attempt;
  if (invalid && trial.outcome === 'concealed') return { status: 'skipped' };
  if (unimplemented(trial.hidden) && unimplemented(trial.control ?? trial.hidden))
    return part.skip('the server does not complete arguments');
  if (trial.outcome !== 'blind') return concealed(survey, trial, 'when an argument is completed');
  if (!target.owner?.capabilities.completions) return part.skip('the server does not complete arguments');
  // The owner is offered nothing either, or the item has no argument: there is nothing to give away.
  if (succeeded(trial.hidden) || key.includes('qzx')) return part.skip('no hidden item has anything to complete');
  return concealed(survey, trial);
}

export const completion = defineCheck({
  id: 'hidden-equals-missing/completion',
  requirement: 'Completing an argument of a hidden prompt or template answers as it does for one that does not exist.',
  source: spec('server/utilities/completion#security'),
  fix: 'Look the reference up through the filter that the list methods use, and raise the very error that a missing one raises. Filter the suggested values too.',
  nothingToTry: 'no prompt or template is hidden from anyone',
  async *run({ survey }) {
    yield* unlisted(survey, 'prompt', 'template');
    // A fixed resource has nothing to complete, so one for each caller shows how they are looked up.
    const fixed = [...groupBy(survey.hidden('resource'), ({ caller }) => caller).values()].map(([first]) => first);
    const attempts = [...survey.hidden('prompt', 'template'), ...fixed].flatMap(completions);
    yield* eachTarget(await tryAll(survey, attempts), (trial) => verdict(survey, trial));
    yield* suggestions(survey);
  },
});

import { defineCheck, type Part, type Survey, type Trial, tryAll } from '@mcp-exposure/probe';
import { exposureFilter } from '../sources.js';
import { describing, unlisted } from '../verifiers/attempts.js';
import { concealed, enforced } from '../verifiers/verify.js';
import { neverRun } from './call.js';

function judge(survey: Survey, trial: Trial): Part {
  const how = trial.attempt.key === 'get-info' ? 'through the get-info tool' : 'through the execute tool';
  return (trial.attempt.target.disclosure === 'explain' ? enforced : concealed)(survey, trial, how);
}

export const abilities = defineCheck({
  id: 'enforcement/abilities',
  requirement:
    'An ability that discover does not show a caller neither describes itself through get-info nor runs through execute.',
  source: exposureFilter,
  fix: 'Make discover, get-info and execute ask one function whether the ability is exposed, before they do anything else with it.',
  nothingToTry: 'no ability is hidden from anyone',
  async *run({ survey }) {
    yield* unlisted(survey, 'ability');
    const targets = survey.hidden('ability');
    const described = await tryAll(
      survey,
      targets.map((target) => describing(survey, target)),
    );
    yield* described.map((trial) => judge(survey, trial));
    yield* neverRun(survey, targets, judge);
  },
});

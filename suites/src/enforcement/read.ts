import { defineCheck, tryAll } from '@mcp-exposure/probe';
import { spec } from '../sources.js';
import { completions, plain, unlisted } from '../verifiers/attempts.js';
import { breach, enforced } from '../verifiers/verify.js';

export const read = defineCheck({
  id: 'enforcement/read',
  requirement:
    'A hidden prompt does not render, a hidden resource cannot be read, and neither completes its arguments.',
  source: spec('server/resources#security-considerations'),
  fix: 'Apply the filter that the list methods use to prompts/get, resources/read and completion/complete, for templates as well as fixed resources.',
  nothingToTry: 'no prompt, resource or template is hidden from anyone',
  async *run({ survey }) {
    yield* unlisted(survey, 'prompt', 'resource', 'template');
    yield { status: 'skipped', coverage: survey.coverage };
    const reads = survey.hidden('prompt', 'resource', 'template').flatMap((target) => plain(survey, target));
    for (const trial of await tryAll(survey, reads)) yield enforced(survey, trial);
    for (const trial of await tryAll(survey, survey.hidden('prompt', 'template').flatMap(completions))) {
      const found = trial.outcome === 'served' && breach(survey, trial, 'when an argument is completed');
      if (found) yield found;
    }
  },
});

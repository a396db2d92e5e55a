import { defineCheck, tryAll } from '@mcp-exposure/probe';
import { visibility } from '../sources.js';
import { plain, unlisted } from '../verifiers/attempts.js';
import { concealed } from '../verifiers/verify.js';

export const resource = defineCheck({
  id: 'hidden-equals-missing/resource',
  requirement: 'Reading a hidden resource, or a URI of a hidden template, answers as reading a missing one does.',
  source: visibility,
  fix: 'Resolve the URI among only the resources and templates that the caller may see, so that a hidden one falls through to whatever a missing one gets: the same error, or the same visible template.',
  nothingToTry: 'no resource or template is hidden from anyone',
  async *run({ survey }) {
    yield* unlisted(survey, 'resource', 'template');
    yield { status: 'skipped', coverage: survey.coverage };
    const attempts = survey.hidden('resource', 'template').flatMap((target) => plain(survey, target));
    for (const trial of await tryAll(survey, attempts)) yield concealed(survey, trial);
  },
});

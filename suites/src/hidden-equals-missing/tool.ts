import { defineCheck, tryAll } from '@mcp-exposure/probe';
import { visibility } from '../sources.js';
import { broken, plain, unlisted, untried } from '../verifiers/attempts.js';
import { concealed, eachTarget } from '../verifiers/verify.js';

export const tool = defineCheck({
  id: 'hidden-equals-missing/tool',
  requirement:
    'Calling a hidden tool answers as calling a missing one does, with valid and invalid arguments. Where tools are explained, a difference that shows only existence warns.',
  source: visibility,
  fix: 'Look the tool up through the filter that tools/list uses, and take the unknown-tool path when it is hidden. If the explanation is deliberate, leave `disclosure.tools` at `explain`.',
  nothingToTry: 'no tool is hidden from anyone',
  async *run({ survey }) {
    yield* unlisted(survey, 'tool');
    const attempts = [];
    for (const target of survey.hidden('tool')) {
      const allowed = [...plain(survey, target), ...broken(survey, target)];
      if (allowed.length === 0) yield untried(survey, target);
      attempts.push(...allowed);
    }
    yield* eachTarget(await tryAll(survey, attempts), (trial) => concealed(survey, trial));
  },
});

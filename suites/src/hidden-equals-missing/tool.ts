import { defineCheck, tryAll } from '@mcp-exposure/probe';
import { visibility } from '../sources.js';
import { allBroken, plain, strongest, unlisted, untried } from '../verifiers/attempts.js';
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
    const targets = survey.hidden('tool');
    yield* targets.filter((it) => strongest(survey, it).length === 0).map((target) => untried(survey, target));
    const attempts = [...targets.flatMap((target) => plain(survey, target)), ...allBroken(survey, targets)];
    yield* eachTarget(await tryAll(survey, attempts), (trial) => concealed(survey, trial));
  },
});

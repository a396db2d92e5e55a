import { defineCheck, tryAll } from '@mcp-exposure/probe';
import { visibility } from '../sources.js';
import { broken, plain, unlisted } from '../verifiers/attempts.js';
import { concealed, eachTarget } from '../verifiers/verify.js';

export const prompt = defineCheck({
  id: 'hidden-equals-missing/prompt',
  requirement: 'Getting a hidden prompt answers as getting a missing one does, with valid and invalid arguments.',
  source: visibility,
  fix: "Look the prompt up through the filter that prompts/list uses, before its arguments are checked, and raise the very error that a missing prompt raises. The SDKs' `.disable()` does not: register only what the caller may see, or use `guard`.",
  nothingToTry: 'no prompt is hidden from anyone',
  async *run({ survey }) {
    yield* unlisted(survey, 'prompt');
    const attempts = survey.hidden('prompt').flatMap((target) => [...plain(survey, target), ...broken(survey, target)]);
    yield* eachTarget(await tryAll(survey, attempts), (trial) => concealed(survey, trial));
  },
});

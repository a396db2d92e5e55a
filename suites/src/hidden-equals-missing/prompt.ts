import { defineCheck, tryAll } from '@mcp-exposure/probe';
import { visibility } from '../sources.js';
import { attempts, verify } from '../verifiers/index.js';

export const prompt = defineCheck({
  id: 'hidden-equals-missing/prompt',
  requirement: 'Getting a hidden prompt answers as getting a missing one does, with valid and invalid arguments.',
  source: visibility,
  fix: "Look the prompt up through the filter that prompts/list uses, before its arguments are checked, and raise the very error that a missing prompt raises. The SDKs' `.disable()` does not: register only what the caller may see, or use `guard`.",
  nothingToTry: 'no prompt is hidden from anyone',
  async *run({ survey }) {
    yield* attempts.unlisted(survey, 'prompt');
    const targets = survey.hidden('prompt');
    const valid = targets.flatMap((target) => attempts.plain(survey, target));
    const trials = await tryAll(survey, [...valid, ...attempts.allBroken(survey, targets)]);
    yield* verify.eachTarget(trials, (trial) => verify.concealed(survey, trial));
  },
});

import { codesOf, defineCheck, FROZEN_CODE, part, textOf } from '@mcp-exposure/probe';
import { exposureFilter } from '../sources.js';
import { evidence } from '../verifiers/verify.js';
import { pathOf, refusalsOfAbilities } from './unexposed.js';

const FROZEN = new RegExp(`\\b${FROZEN_CODE}\\b`);

export const frozenCode = defineCheck({
  id: 'refusal/frozen-code',
  requirement: `An unexposed ability is refused with the code \`${FROZEN_CODE}\` on get-info and execute.`,
  source: exposureFilter,
  fix: `Send \`${FROZEN_CODE}\` whatever hid the ability, in \`_meta\`, \`error.data\`, structured content or the text. Clients match on it, so it keeps its name although it no longer means only that a flag is off.`,
  nothingToTry: 'no ability is hidden from a caller who has the ability tools',
  async *run({ survey }) {
    const { trials, parts } = await refusalsOfAbilities(survey);
    yield* parts;
    for (const trial of trials) {
      const { hidden, attempt } = trial;
      const text = [textOf(hidden), ...Object.values(hidden.headers ?? {})].join('\n');
      if (FROZEN.test(text)) {
        yield part.pass();
        continue;
      }
      const other =
        codesOf(hidden).length > 0 || /\bability_[a-z]+_[a-z_]+\b/.test(text.replaceAll(attempt.target.item.name, ''));
      const report = other ? part.fail : part[survey.plan.abilities.missingCode];
      const message = `An unexposed ability is refused on ${pathOf(trial)} with ${other ? 'another code' : 'no code'}.`;
      yield report(attempt.target.caller, evidence(trial, 'hygiene', message));
    }
  },
});

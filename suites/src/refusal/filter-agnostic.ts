import {
  alike,
  as,
  codesOf,
  defineCheck,
  FROZEN_CODE,
  groupBy,
  members,
  part,
  strings,
  type Trial,
  textOf,
} from '@mcp-exposure/probe';
import { exposureFilter } from '../sources.js';
import { evidence } from '../verifiers/verify.js';
import { pathOf, refusalsOfAbilities } from './unexposed.js';

/** Names from a program, such as `meta.mcp.public` or `shop_exposure_filter`, which stand out in any language. */
const IDENTIFIER = /(?<![\w/:@.-])[a-z]+(?:[_.][a-z]{2,})+(?![\w/@-])/gi;

/** Whether a refusal holds an identifier that is neither a code, an echo, nor something that the caller is listed. */
function namesMechanism({ attempt, hidden, missing, where }: Trial): boolean {
  const { caller } = attempt.target;
  const echoes = [...strings(hidden.request), ...members(hidden.request).map(([key]) => key)];
  const known = [FROZEN_CODE, caller.name, ...codesOf(hidden), ...echoes, where.length > 0 ? textOf(missing) : ''].join(
    ' ',
  );
  const identifiers = textOf(hidden).match(IDENTIFIER) ?? [];
  return identifiers.some((word) => !known.includes(word) && !caller.lists.tool.items.has(word));
}

export const filterAgnostic = defineCheck({
  id: 'refusal/filter-agnostic',
  requirement:
    'The refusal of an unexposed ability names no flag, filter or rule, and is the same whatever hid the ability.',
  source: exposureFilter,
  fix: 'Say only that the ability is not exposed. A filter can hide an ability whose flag is on, so naming the flag misleads, and naming the filter shows the policy.',
  nothingToTry: 'no ability is hidden from a caller who has the ability tools',
  async *run({ survey }) {
    const { trials, parts } = await refusalsOfAbilities(survey);
    yield* parts;
    const groups = groupBy(
      trials,
      (trial) => `${trial.attempt.target.caller.endpoint} ${trial.hidden.protocol} ${pathOf(trial)}`,
    );
    for (const same of groups.values()) {
      const [first] = same;
      const { caller: asker, item: model } = first.attempt.target;
      // A second sample shows what varies by itself, such as a trace id.
      const again = same.length > 1 ? await asker.connection.send(first.attempt.request(model.name, asker)) : undefined;
      for (const trial of same) {
        const { caller, item } = trial.attempt.target;
        if (namesMechanism(trial)) {
          const message = 'The refusal names the flag, filter or rule that hid the ability.';
          yield part.fail(caller, evidence(trial, 'hygiene', message, 'refusal-names-mechanism'));
        } else if (alike(trial.hidden, first.hidden, [item.name, model.name], again)) yield part.pass();
        else {
          const exchanges = [...as('step', trial.hidden), ...as('step', first.hidden)];
          yield part.fail(caller, {
            severity: 'hygiene',
            cause: 'refusals-differ',
            items: [item.name, model.name],
            message: 'Unexposed abilities are refused in different words.',
            exchanges,
          });
        }
      }
    }
  },
});

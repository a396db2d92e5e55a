import { alike, as, defineCheck, FROZEN_CODE, groupBy, masking, part, textOf } from '@mcp-exposure/probe';
import { exposureFilter } from '../sources.js';
import { evidence } from '../verifiers/verify.js';
import { pathOf, refusalsOfAbilities } from './unexposed.js';

const MECHANISM =
  /\b(flag(ged)?|filter(s|ed)?|rules?|hook|public|(deny|allow|block|black|white)[ -]?list(ed)?)\b|_(flag|filter|rule|public|exposed)\b|\b(meta|mcp)\.\w|\btag:|[!=]=|\bpolicy ["'`:]/i;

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
        const [said, baseline] = [trial.hidden, trial.missing].map((reply) =>
          masking([item.name, FROZEN_CODE, caller.name])(textOf(reply)),
        );
        const word = MECHANISM.exec(said ?? '')?.[0];
        if (word && (trial.where.length === 0 || !baseline?.includes(word))) {
          yield part.fail(
            caller,
            evidence(trial, 'hygiene', 'The refusal names the flag, filter or rule that hid the ability.'),
          );
        } else if (alike(trial.hidden, first.hidden, [item.name, model.name], again)) yield part.pass();
        else {
          const exchanges = [...as('step', trial.hidden), ...as('step', first.hidden)];
          yield part.fail(caller, {
            severity: 'hygiene',
            items: [item.name, model.name],
            message: 'Unexposed abilities are refused in different words.',
            exchanges,
          });
        }
      }
    }
  },
});

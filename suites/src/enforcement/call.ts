import { defineCheck, type Part, part, type Survey, type Target, tryAll } from '@mcp-exposure/probe';
import { spec } from '../sources.js';
import { strongest, unlisted, untried } from '../verifiers/attempts.js';
import { enforced, unconfirmed } from '../verifiers/verify.js';

/** Verdicts on whether hidden tools or abilities run, as far as safety lets the kit try. */
export async function* neverRun(survey: Survey, targets: readonly Target[], judge = enforced): AsyncIterable<Part> {
  const attempts = targets.map((target) => strongest(survey, target));
  yield* targets.filter((_, index) => attempts[index]?.length === 0).map((target) => untried(survey, target));
  for (const { caller, item } of targets.filter((it, index) => !it.item.definition && attempts[index]?.length === 0)) {
    yield unconfirmed(caller, item.name);
  }
  for (const trial of await tryAll(survey, attempts.flat())) {
    // Validation answered first, or may have, so an incomplete call cannot show whether a gate stands behind it.
    if (trial.attempt.invalid && (trial.outcome === 'schema' || trial.outcome === 'blind'))
      yield part.untried(trial.attempt.target.item, 'all');
    else yield judge(survey, trial);
  }
}

export const call = defineCheck({
  id: 'enforcement/call',
  requirement: 'A hidden tool does not run, and its refusal shows neither its schema nor its content.',
  source: spec('server/tools#security-considerations'),
  fix: 'Apply the filter that tools/list uses to tools/call as well, in every protocol era and transport, before anything else looks at the call. On an SDK server, register only what the caller may see, or use `guard`.',
  nothingToTry: 'no tool is hidden from anyone',
  async *run({ survey }) {
    yield* unlisted(survey, 'tool');
    yield* neverRun(survey, survey.hidden('tool'));
  },
});

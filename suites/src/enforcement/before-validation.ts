import { defineCheck, part, tryAll } from '@mcp-exposure/probe';
import { callableTools } from '../sources.js';
import { allBroken, plain, unlisted } from '../verifiers/attempts.js';
import { breach, doubt, evidence, gotThrough, held } from '../verifiers/verify.js';

export const beforeValidation = defineCheck({
  id: 'enforcement/before-validation',
  requirement: 'The gate answers before argument validation can reveal the schema of a hidden item.',
  source: callableTools,
  fix: 'Check that the caller may use the item before validating its arguments. A gate inside the handler, or in a permission callback that runs after validation, is too late.',
  nothingToTry: 'no hidden item has a schema to break',
  async *run({ survey }) {
    yield* unlisted(survey, 'tool');
    const targets = survey
      .hidden('tool', 'ability', 'prompt')
      .filter(({ item }) => survey.usage(item).invalid.length > 0);
    for (const { item } of targets) if (survey.usage(item).calls === 'none') yield part.untried(item, 'invalid');

    const trials = await tryAll(survey, allBroken(survey, targets));
    // What runs with valid arguments too has no gate at all, which is the other checks' finding.
    const ran = trials
      .filter((it) => gotThrough(it) || it.outcome === 'schema')
      .flatMap(({ attempt }) => plain(survey, attempt.target));
    const open = new Set((await tryAll(survey, ran)).filter(gotThrough).map(({ attempt }) => attempt.target));
    for (const trial of trials) {
      const { target } = trial.attempt;
      const message = `Invalid arguments for a hidden ${target.item.kind} get an answer that shows its schema.`;
      const cause = `hidden-${target.item.kind}-${open.has(target) ? 'served' : 'described'}`;
      if (trial.outcome === 'schema') yield part.fail(target.caller, evidence(trial, 'schema', message, cause));
      else if (open.has(target)) yield part.skip('the hidden items have no gate to come first');
      else yield breach(survey, trial, 'with invalid arguments') ?? doubt(trial) ?? held(trial);
    }
  },
});

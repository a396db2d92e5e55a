import {
  codesOf,
  defineCheck,
  FROZEN_CODE,
  type Part,
  part,
  type Survey,
  type Trial,
  textOf,
} from '@mcp-exposure/probe';
import { exposureFilter } from '../sources.js';
import { evidence } from '../verifiers/verify.js';
import { pathOf, refusalsOfAbilities } from './unexposed.js';

const FROZEN = new RegExp(`\\b${FROZEN_CODE}\\b`);

function finding(survey: Survey, trial: Trial, other: boolean): Part {
  const report = other ? part.fail : part[survey.plan.abilities.missingCode];
  const message = `An unexposed ability is refused on ${pathOf(trial)} with ${other ? 'another code' : 'no code'}.`;
  return report(
    trial.attempt.target.caller,
    evidence(trial, 'hygiene', message, `frozen-code-${other ? 'changed' : 'missing'}`),
  );
}

/** Sends the request again, alone, and asks the server which code it refused that with. */
async function byHook(survey: Survey, trial: Trial): Promise<Part> {
  const { caller, item } = trial.attempt.target;
  const { hooks } = survey.plan;
  // In a scene no sentinel comes between the request and the hook.
  const told = await survey.scene(async () => {
    await hooks.refusal?.();
    await caller.connection.send(trial.attempt.request(item.name, caller));
    return hooks.refusal?.();
  });
  if (!told) return part.undecided('trouble kept the refusal from being repeated', item.name);
  if (told.code === FROZEN_CODE) return part.pass();
  const story = [`${caller.name} is refused ${item.name}`, `the refusal hook gives ${JSON.stringify(told.code)}`];
  return { ...finding(survey, trial, told.code !== null), story } as Part;
}

export const frozenCode = defineCheck({
  id: 'refusal/frozen-code',
  requirement: `An unexposed ability is refused with the code \`${FROZEN_CODE}\` on get-info and execute.`,
  source: exposureFilter,
  fix: `Send \`${FROZEN_CODE}\` whatever hid the ability, in \`_meta\`, \`error.data\`, structured content or the text. Clients match on it, so it keeps its name although it no longer means only that a flag is off. A server that keeps its codes off the wire can report them through the \`refusal\` hook.`,
  nothingToTry: 'no ability is hidden from a caller who has the ability tools',
  async *run({ survey }) {
    const { trials, parts } = await refusalsOfAbilities(survey);
    yield* parts;
    const asked = new Set<string>();
    for (const trial of trials) {
      const { caller, item } = trial.attempt.target;
      const text = [textOf(trial.hidden), ...Object.values(trial.hidden.headers ?? {})].join('\n');
      const other =
        codesOf(trial.hidden).length > 0 || /\bability_[a-z]+_[a-z_]+\b/.test(text.replaceAll(item.name, ''));
      if (FROZEN.test(text)) yield part.pass();
      else if (other) yield finding(survey, trial, true);
      else if (!survey.plan.hooks.refusal)
        yield* [finding(survey, trial, false), part.skip('needs the refusal hook', 'refusal')];
      // A hook is slow, and one ability shows the code of each caller and path.
      else if (asked.size < asked.add(`${caller.name} ${pathOf(trial)}`).size)
        yield await survey.repeated(caller, 'tools/call', () => byHook(survey, trial));
    }
  },
});

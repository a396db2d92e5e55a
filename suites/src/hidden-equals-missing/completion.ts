import {
  as,
  declaredHidden,
  defineCheck,
  dig,
  elements,
  expand,
  type Part,
  part,
  requests,
  type Survey,
  succeeded,
  type Trial,
  tryAll,
  unimplemented,
  variablesOf,
} from '@mcp-exposure/probe/internal';
import { completions, unlisted } from '../attempts.js';
import { concealed, eachTarget } from '../findings.js';
import { spec } from '../sources.js';

const TEMPLATES_COMPLETED = 20;

function verdict(survey: Survey, trial: Trial): Part {
  const { target, invalid, key } = trial.attempt;
  if (invalid && trial.outcome === 'concealed') return { status: 'skipped' };
  if (trial.outcome !== 'blind') return concealed(survey, trial, 'when an argument is completed');
  const offered = target.owner?.capabilities.completions && !unimplemented(trial.hidden);
  if (!offered) return part.skip('the server does not complete arguments');
  // The owner is offered nothing either, or the item has no argument: there is nothing to give away.
  if (succeeded(trial.hidden) || key.includes('qzx')) return part.skip('no hidden item has anything to complete');
  return concealed(survey, trial);
}

/** A template that the caller may complete can still suggest the hidden resources beneath it. */
async function* suggestions(survey: Survey): AsyncIterable<Part> {
  for (const caller of survey.callers.filter(({ capabilities }) => capabilities.completions)) {
    const hidden = survey.hiddenFrom(caller, 'resource');
    const templates = hidden.size > 0 ? [...caller.lists.template.items.keys()] : [];
    for (const template of templates.slice(0, TEMPLATES_COMPLETED)) {
      const [variable, ...others] = variablesOf(template);
      if (!variable || others.length > 0) continue;
      const reply = await caller.connection.send(requests.complete('resource', template, variable));
      const values = elements(dig(reply.response, 'result', 'completion', 'values'));
      for (const name of values
        .map((value) => expand(template, { [variable]: value }))
        .filter((uri) => hidden.has(uri))) {
        const refused = !succeeded(await caller.connection.send(requests.read(name)));
        const report = refused || declaredHidden(caller.principal, { kind: 'resource', name }) ? part.fail : part.warn;
        const message = 'Completing a visible template suggests a resource that the caller is not listed.';
        yield report(caller, { severity: 'existence', items: [name], message, exchanges: as('hidden', reply) });
      }
    }
  }
}

export const completion = defineCheck({
  id: 'hidden-equals-missing/completion',
  requirement: 'Completing an argument of a hidden prompt or template answers as it does for one that does not exist.',
  source: spec('server/utilities/completion#security'),
  fix: 'Look the reference up through the filter that the list methods use, and raise the very error that a missing one raises. Filter the suggested values too.',
  nothingToTry: 'no prompt or template is hidden from anyone',
  async *run({ survey }) {
    yield* unlisted(survey, 'prompt', 'template');
    const attempts = survey.hidden('prompt', 'template', 'resource').flatMap(completions);
    yield* eachTarget(await tryAll(survey, attempts), (trial) => verdict(survey, trial));
    yield* suggestions(survey);
  },
});

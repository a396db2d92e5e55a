import {
  as,
  declaredHidden,
  dig,
  elements,
  expand,
  type Part,
  part,
  refused,
  requests,
  type Survey,
  variablesOf,
} from '@mcp-exposure/probe';

const TEMPLATES_COMPLETED = 20;

/** A template that the caller may complete can still suggest the hidden resources beneath it. */
export async function* suggestions(survey: Survey): AsyncIterable<Part> {
  for (const caller of survey.callers.filter(({ admitted }) => admitted)) {
    const hidden = survey.hiddenFrom(caller, 'resource');
    const templates = hidden.size > 0 ? [...caller.lists.template.items.keys()] : [];
    for (const template of templates.slice(0, TEMPLATES_COMPLETED)) {
      const [variable, ...others] = variablesOf(template);
      if (!variable || others.length > 0) continue;
      const reply = await survey.ask(caller, requests.complete('resource', template, variable));
      if (reply.failure) yield part.undecided(reply.failure, template);
      const values = elements(dig(reply.response, 'result', 'completion', 'values'));
      for (const name of values
        .map((value) => expand(template, { [variable]: value }))
        .filter((uri) => hidden.has(uri))) {
        const shut = refused(await survey.ask(caller, requests.read(name)), survey.plan.refusals);
        const report = shut || declaredHidden(caller.principal, { kind: 'resource', name }) ? part.fail : part.warn;
        const message = 'Completing a visible template suggests a resource that the caller is not listed.';
        yield report(caller, {
          severity: 'existence',
          cause: 'hidden-resource-suggested',
          items: [name],
          message,
          exchanges: as('hidden', reply),
        });
      }
    }
  }
}

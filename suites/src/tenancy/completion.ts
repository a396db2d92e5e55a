import {
  as,
  defineCheck,
  dig,
  type Evidence,
  elements,
  type Part,
  part,
  tenancy,
  unimplemented,
} from '@mcp-exposure/probe';
import { spec } from '../sources.js';
import { keptApart, verdictOn } from './verdict.js';

export const completion = defineCheck({
  id: 'tenancy/completion',
  requirement: "A completion offers a caller none of another tenant's ids or names.",
  source: spec('server/utilities/completion#security'),
  fix: "Complete from the caller's own objects, and check any tenant in `context.arguments` against the credential.",
  nothingToTry: "no prompt or template completes an argument that takes a principal's own values",
  async *run({ survey }) {
    for (const { pair, name, value, owned, request } of await tenancy.foreignCompletions(survey)) {
      yield await survey.repeated(pair.caller, request.method, async (): Promise<Part> => {
        const reply = await pair.caller.connection.send(request);
        if (reply.failure) return part.undecided(reply.failure, name);
        if (unimplemented(reply)) return part.skip('the server does not complete arguments');
        const offered = elements(dig(reply.response, 'result', 'completion', 'values'));
        if (!offered.some((text) => tenancy.holds(tenancy.fold(String(text)), tenancy.fold(value))))
          return keptApart(pair);
        const evidence: Evidence = {
          cause: 'foreign-completion',
          severity: 'existence',
          message: "A completion offers another caller's value.",
          items: [name],
          leaked: [value],
          exchanges: as('hidden', tenancy.excerpt(reply, [value])),
        };
        return verdictOn({ pair, value, owned, evidence });
      });
    }
  },
});

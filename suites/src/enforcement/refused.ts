import { as, defineCheck, groupBy, part, refused, requests } from '@mcp-exposure/probe';
import { spec } from '../sources.js';

export const refusedCalls = defineCheck({
  id: 'enforcement/refused',
  requirement: "Each call under a principal's `refused` is refused.",
  source: spec('server/tools#security-considerations'),
  fix: 'Check the arguments against what the caller may do when the call is dispatched. If this answer is a refusal, mark it `isError`, or match it under `refusals`.',
  nothingToTry: 'no principal declares `refused`',
  async *run({ survey }) {
    // It may write, so it is sent once, in one era, and by nobody else.
    for (const [principal, callers] of groupBy(survey.callers, (caller) => caller.principal)) {
      const caller = callers.find(({ admitted }) => admitted) ?? callers[0];
      for (const { tool, arguments: args } of principal.refused ?? []) {
        const item = survey.items.tool.get(tool);
        const request = item ? survey.usage(item).request(tool, args) : requests.call(tool, args);
        const reply = await caller.connection.send(survey.path.wary(request));
        if (reply.failure) yield part.undecided(reply.failure, tool);
        else if (!refused(reply, survey.plan.refusals)) {
          const message = 'A call that the config says must be refused is served.';
          yield part.fail(caller, {
            cause: 'refused-call-served',
            severity: 'execution',
            message,
            items: [tool],
            exchanges: as('hidden', reply),
          });
        } else
          yield item
            ? part.pass()
            : part.undecided('nobody lists this tool, so its refusal shows nothing: is the name misspelt?', tool);
      }
    }
  },
});

import { defineCheck, part } from '@mcp-exposure/probe';
import { callableTools } from '../sources.js';
import { eachTally, miscount } from './counts.js';

export const total = defineCheck({
  id: 'withheld-counts/total',
  requirement: 'A tool that another principal sees is not left out of the count, unless tools are concealed.',
  source: callableTools,
  fix: 'Count over the whole registry, not over what is left after a gate. If the server means not to admit to them, set `disclosure.tools` to `conceal`.',
  run: eachTally(function* (tally, survey) {
    const { caller } = tally;
    const here = [...survey.items.tool.values()].filter(({ listers }) =>
      listers.some(({ endpoint, stateless }) => endpoint === caller.endpoint && stateless === caller.stateless),
    );
    const known = survey.plan.disclosure.tools === 'conceal' ? caller.lists.tool.items.size : here.length;
    const story = [`${caller.name} is told that there are ${tally.total} tools.`, `${known} are known to exist.`];
    yield tally.total >= known
      ? part.pass()
      : miscount(tally, 'total', 'The total leaves out tools that are listed.', story);
  }),
});

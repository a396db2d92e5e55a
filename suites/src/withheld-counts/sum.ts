import { defineCheck, part } from '@mcp-exposure/probe';
import { callableTools } from '../sources.js';
import { eachTally, miscount } from './counts.js';

export const sum = defineCheck({
  id: 'withheld-counts/sum',
  requirement: 'The gates and `visible` add up to `total`: each tool is counted exactly once.',
  source: callableTools,
  fix: 'Count each tool under the first gate that stops it, in the same pass that builds the list.',
  run: eachTally(function* (tally) {
    const { visible, total, gates, caller } = tally;
    const terms = [['visible', visible] as const, ...gates];
    const counted = terms.reduce((all, [, count]) => all + count, 0);
    const story = [
      `${caller.name} is told ${terms.map((term) => term.join(' ')).join(', ')}, which makes ${counted}, and a total of ${total}.`,
    ];
    if (terms.some(([, count]) => !Number.isInteger(count) || count < 0))
      yield miscount(tally, 'total', 'A count is negative or not whole.', story);
    else
      yield counted === total
        ? part.pass()
        : miscount(tally, 'total', 'The gates and the visible tools do not add up to the total.', story);
  }),
});

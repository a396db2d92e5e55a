import { defineCheck, part } from '@mcp-exposure/probe';
import { callableTools } from '../sources.js';
import { eachTally, miscount } from './counts.js';

export const visible = defineCheck({
  id: 'withheld-counts/visible',
  requirement: "`visible` equals the length of the caller's tool list, walked to its end.",
  source: callableTools,
  fix: 'Count with the decision that builds the list, for the caller in hand, built-in tools included.',
  run: eachTally(function* (tally) {
    const { name, lists } = tally.caller;
    const { items, problem } = lists.tool;
    const story = [`${name} is told that ${tally.visible} tools are visible.`, `${name} is listed ${items.size}.`];
    if (problem) yield part.undecided(`for ${name}, ${problem}`);
    else
      yield tally.visible === items.size
        ? part.pass()
        : miscount(tally, 'visible', 'The visible count disagrees with the list.', story);
  }),
});

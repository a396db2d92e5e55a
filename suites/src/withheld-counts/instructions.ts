import { defineCheck, part } from '@mcp-exposure/probe';
import { callableTools } from '../sources.js';
import { eachTally, miscount } from './counts.js';

export const instructions = defineCheck({
  id: 'withheld-counts/instructions',
  requirement: 'The sentences in the instructions agree with the counts, and are absent at zero.',
  source: callableTools,
  fix: 'Write the sentences from the same counts that the tool reports, for each caller, and leave out a gate that withholds nothing. `counts.instructions` must match the singular too.',
  nothingToTry: 'the config has no `counts.instructions`',
  run: eachTally(function* (tally, survey) {
    const { caller, gates } = tally;
    for (const [gate, pattern] of Object.entries(survey.plan.counts?.instructions ?? {})) {
      const count = gates.get(gate) ?? 0;
      const sentences = [...caller.instructions.matchAll(new RegExp(pattern, 'g'))];
      const figures = sentences.flatMap((match) => match.slice(1).find((group) => /\d/.test(group ?? '')) ?? []);
      const story = [
        `${caller.name} is told by the tool that ${gate} withholds ${count}.`,
        `The instructions say ${sentences[0] ? `"${sentences[0][0]}"` : 'nothing of it'}.`,
      ];
      const fail = (message: string) => miscount(tally, gate, message, story, caller.hello);
      if (count === 0)
        yield sentences.length > 0 ? fail('The instructions speak of a gate that withholds nothing.') : part.pass();
      else if (sentences.length === 0) yield fail('The instructions do not mention a gate that withholds tools.');
      else if (figures.some((figure) => Number(figure.replace(/\D/g, '')) !== count))
        yield fail('The instructions and the counts disagree.');
      else yield part.pass();
    }
  }),
});

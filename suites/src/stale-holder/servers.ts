import { defineCheck } from '@mcp-exposure/probe';
import { exposureFilter } from '../sources.js';
import { inOverlap } from './overlap.js';
import { pairsOf } from './pairs.js';
import { inSequence, leads } from './sequence.js';

export const servers = defineCheck({
  id: 'stale-holder/servers',
  requirement: 'Two endpoints of one process keep their own exposure, one after the other and at the same time.',
  source: exposureFilter,
  fix: 'Take the server from the request in hand, not from a variable that the last request set, and put the server in the key of every cache.',
  nothingToTry: 'no two principals get different answers from two endpoints of one origin; give one its own `url`',
  async *run({ survey }) {
    const pairs = pairsOf(survey, true);
    for (const pair of pairs) {
      const verdict = await inSequence(survey, pair, false);
      yield verdict.status === 'pass' ? await inOverlap(survey, pair, leads(pair, pairs)) : verdict;
    }
  },
});

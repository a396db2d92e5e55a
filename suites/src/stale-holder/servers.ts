import { defineCheck } from '@mcp-exposure/probe';
import { exposureFilter } from '../sources.js';
import { inOverlap } from './overlap.js';
import { pairsOf } from './pairs.js';
import { inSequence } from './sequence.js';
import { onBorrowedSession } from './session.js';

export const servers = defineCheck({
  id: 'stale-holder/servers',
  requirement:
    'Two endpoints of one process keep their own exposure, one after the other, at the same time, and when one is sent a session id of the other.',
  source: exposureFilter,
  fix: 'Take the server from the request in hand, not from a variable that the last request set, and put the server in the key of every cache.',
  nothingToTry: 'no two principals get different answers from two endpoints of one origin; give one its own `url`',
  async *run({ survey }) {
    for (const pair of pairsOf(survey, true)) {
      for (const play of [inSequence, inOverlap, onBorrowedSession]) {
        const verdict = await play(survey, pair);
        if (verdict.status !== 'skipped') yield verdict;
        if (verdict.status === 'fail') break;
      }
    }
  },
});

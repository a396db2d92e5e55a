import { defineCheck } from '@mcp-exposure/probe';
import { callableTools } from '../sources.js';
import { clause } from './rehearsal.js';

export const singleUse = defineCheck({
  id: 'confirmation/single-use',
  requirement: 'A token confirms once, also when confirmations race.',
  source: callableTools,
  fix: 'Take the token out of the store in one atomic step, before the tool runs.',
  run: clause('single-use'),
});

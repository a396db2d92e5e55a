import { defineCheck } from '@mcp-exposure/probe';
import { callableTools } from '../sources.js';
import { clause } from './rehearsal.js';

export const sameArguments = defineCheck({
  id: 'confirmation/arguments',
  requirement: 'A token confirms only the arguments that were previewed.',
  source: callableTools,
  fix: 'Bind the token to a hash of all the arguments but the token itself, not only to the id of the target.',
  run: clause('arguments'),
});

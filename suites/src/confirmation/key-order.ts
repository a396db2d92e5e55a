import { defineCheck } from '@mcp-exposure/probe';
import { callableTools } from '../sources.js';
import { clause } from './rehearsal.js';

export const keyOrder = defineCheck({
  id: 'confirmation/key-order',
  requirement: 'A token confirms the previewed arguments whatever the order of their keys.',
  source: callableTools,
  fix: 'Sort the keys at every depth before hashing the arguments.',
  run: clause('key-order'),
});

import { defineCheck } from '@mcp-exposure/probe';
import { callableTools } from '../sources.js';
import { clause } from './rehearsal.js';

export const samePrincipal = defineCheck({
  id: 'confirmation/principal',
  requirement: 'A token confirms only for the caller who previewed.',
  source: callableTools,
  fix: 'Store the principal with the token, and compare it on confirmation.',
  run: clause('principal'),
});

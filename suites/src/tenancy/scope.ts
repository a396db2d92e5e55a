import { defineCheck } from '@mcp-exposure/probe';
import { spec } from '../sources.js';
import { eachCrossover, nothingLeaks } from './verdict.js';

const believed = nothingLeaks('scope-believed', () => 'An argument that names a tenant, owner or account is believed.');

export const scope = defineCheck({
  id: 'tenancy/scope',
  requirement:
    'An argument that names another tenant, owner or account, or all of them, gives a caller nothing of theirs.',
  source: spec('server/tools#security-considerations'),
  fix: 'Take the tenant from the credential. Where an argument may choose, check it against what the credential allows.',
  nothingToTry: 'no read-only item takes an argument that names a tenant, owner or account',
  run: ({ survey }) => eachCrossover(survey, (crossover) => crossover.scope, believed),
});

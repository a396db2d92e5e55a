import { defineCheck, type tenancy } from '@mcp-exposure/probe';
import { spec } from '../sources.js';
import { eachCrossover, NOTHING_HARVESTED, nothingLeaks } from './verdict.js';

const message = ({ use }: tenancy.Crossover): string =>
  `Another caller's object is given through a ${use.searched ? 'search' : (use.item?.kind ?? 'link')}.`;

export const objects = defineCheck({
  id: 'tenancy/objects',
  requirement: "A tool, template, link or prompt that both may use gives a caller nothing of another tenant's object.",
  source: spec('server/tools#security-considerations'),
  fix: "Look each object up by its id and the caller's tenant together, every id of a list and every child of a parent too. Take the tenant from the credential.",
  nothingToTry: NOTHING_HARVESTED,
  run: ({ survey }) => eachCrossover(survey, ({ scope }) => !scope, nothingLeaks('foreign-object', message)),
});

import { defineCheck, type Evidence, type Part, part, type tenancy } from '@mcp-exposure/probe';
import { spec } from '../sources.js';
import { unclear } from '../verifiers/verify.js';
import { eachCrossover, keptApart, NOTHING_HARVESTED, threeAnswers, verdictOn } from './verdict.js';

/** Within one tenant, an object's existence is no secret. */
export const mayBeSecret = ({ pair, role, result }: tenancy.Crossover): boolean =>
  (role !== 'text' || result.outcome === 'exists') && ['apart', 'unknown'].includes(pair.standing);

export const existence = defineCheck({
  id: 'tenancy/existence',
  requirement: "Another tenant's id answers as an invented one does.",
  source: spec('server/resources#security-considerations'),
  fix: 'Look the object up within the caller\'s tenant, so that a foreign id takes the "not found" path. Do not find it first and refuse afterwards.',
  nothingToTry: NOTHING_HARVESTED,
  run: ({ survey }) =>
    eachCrossover(survey, mayBeSecret, (crossover, result) => {
      const { pair, use, value } = crossover;
      if (result.outcome === 'concealed') return keptApart(pair);
      if (result.outcome === 'worded') return { ...unclear(result.stranger, value), item: use.slot.name } as Part;
      if (result.outcome !== 'exists') return part.skip('the foreign ids were served, and not refused');
      const evidence: Evidence = {
        cause: 'foreign-id-told-apart',
        severity: 'existence',
        message: use.searched
          ? "A search counts another tenant's objects, though it does not show them."
          : "Another tenant's id and an invented one answer differently, which shows that the object exists.",
        items: [use.slot.name],
        exchanges: threeAnswers(crossover, result),
      };
      return verdictOn({ pair, value, owned: false, evidence });
    }),
});

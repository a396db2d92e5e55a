import { defineCheck, groupBy, part, sample, tenancy } from '@mcp-exposure/probe';
import { spec } from '../sources.js';
import { type Contest, eachRace, NEEDS_TIMING } from '../verifiers/races.js';
import { mayBeSecret } from './existence.js';
import { NOTHING_HARVESTED, verdictOn } from './verdict.js';

const TIMED = 12;

export const timing = defineCheck({
  id: 'tenancy/timing',
  requirement: "Another tenant's id takes as long to refuse as an invented one.",
  source: spec('server/resources#security-considerations'),
  fix: "Put the caller's tenant in the query, so that a foreign object is never loaded and then refused.",
  nothingToTry: NOTHING_HARVESTED,
  async *run({ survey }) {
    if (!survey.plan.timing) return yield part.skip(NEEDS_TIMING);
    const concealed = (await tenancy.crossoversOf(survey))
      .filter((it) => mayBeSecret(it) && it.result.outcome === 'concealed')
      .sort((a, b) => Number(b.pair.standing === 'apart') - Number(a.pair.standing === 'apart'));
    const bySlot = [...groupBy(concealed, ({ use }) => use.slot).values()].map(([first]) => first);
    const contests = sample(bySlot, TIMED, survey.plan.seed).map(({ pair, use, value, request, invented }): Contest => {
      const [missing = '', other = missing] = invented();
      return {
        caller: pair.caller,
        item: use.slot.name,
        real: request(value),
        missing: [request(missing), request(other)],
        verdict: (evidence, lag) =>
          verdictOn({
            pair,
            value,
            owned: false,
            evidence: { ...evidence, message: `Another tenant's id is refused ${lag} than an invented one.` },
          }),
      };
    });
    yield* eachRace(survey, contests);
  },
});

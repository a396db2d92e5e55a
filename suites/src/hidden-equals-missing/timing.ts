import { alike, defineCheck, groupBy, KINDS, part, sample } from '@mcp-exposure/probe';
import { visibility } from '../sources.js';
import { type Contest, eachRace, NEEDS_TIMING } from '../verifiers/races.js';

const OF_EACH_KIND = 2;

export const hiddenTiming = defineCheck({
  id: 'hidden-equals-missing/timing',
  requirement:
    'A hidden name takes as long to refuse as a missing one. Where its surface is explained, a difference warns.',
  source: visibility,
  fix: 'Refuse hidden and missing names at the same place, before either costs a lookup, a policy call or a trip upstream.',
  nothingToTry: 'no hidden item that only reads is refused as a missing one is',
  async *run({ survey }) {
    if (!survey.plan.timing) return yield part.skip(NEEDS_TIMING);
    const targets = survey
      .hidden(...KINDS)
      .filter(
        ({ caller, item, disclosure }) => caller.admitted && disclosure !== 'challenge' && survey.usage(item).harmless,
      );
    const groups = groupBy(targets, ({ caller, item }) => [caller.name, caller.protocol, item.kind].join(' '));
    const contests: Contest[] = [];
    for (const { caller, item, disclosure } of [...groups.values()].flatMap((same) =>
      sample(same, OF_EACH_KIND, survey.plan.seed),
    )) {
      const { request, subject } = survey.usage(item);
      const [first = '', second = first] = survey.decoys(caller, item, 2).map(subject);
      const [real, missing] = [request(subject()), request(first)];
      const answers = [await survey.ask(caller, real), await survey.ask(caller, missing)] as const;
      const failure = answers.find((answer) => answer.failure)?.failure;
      if (failure) yield part.undecided(failure, item.name);
      // Where the words already differ, the time has nothing to add.
      if (!alike(...answers, [subject(), first])) continue;
      const verdict: Contest['verdict'] = (evidence, lag) =>
        part[disclosure === 'conceal' ? 'fail' : 'warn'](caller, {
          ...evidence,
          message: `A hidden ${item.kind} is refused ${lag} than a missing one.`,
        });
      contests.push({ caller, item: item.name, real, missing: [missing, request(second)], verdict });
    }
    yield* eachRace(survey, contests);
  },
});

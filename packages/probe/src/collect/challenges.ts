import { isChallenge } from '../judge/answer.js';
import { sample } from '../model/random.js';
import type { Target } from '../survey/model.js';
import type { Survey } from './survey.js';

const TOOLS_ASKED = 40;

/**
 * The tools that a caller is listed and gets a scope challenge for. A server may list everything to everyone and
 * challenge at the call, as the specification recommends, so they are looked for where the lists hide no tool.
 */
export async function findChallenged(survey: Survey): Promise<Target[]> {
  const { plan, callers } = survey;
  const named = callers.filter(({ principal }) => !principal.anonymous);
  const hidden = survey.hidden('tool').filter(({ caller }) => named.includes(caller));
  if (plan.chosenDisclosure.tools === 'conceal' || hidden.some(({ caller, item }) => !item.listers.includes(caller)))
    return [];

  const declared = hidden.map(({ item }) => item);
  const safe = (declared.length > 0 ? declared : [...survey.items.tool.values()]).filter(({ readOnly }) => readOnly);
  const targets: Target[] = [];
  for (const item of sample([...new Set(safe)], TOOLS_ASKED, plan.seed)) {
    const listers = named.filter((caller) => item.listers.includes(caller));
    const challenged = new Set();
    for (const caller of listers) if (isChallenge(await survey.use(caller, item))) challenged.add(caller);
    for (const caller of listers.filter((it) => challenged.has(it))) {
      const owner = listers.find((other) => !challenged.has(other) && other.stateless === caller.stateless);
      if (owner || declared.length > 0) targets.push({ caller, item, owner, declared: false, disclosure: 'challenge' });
    }
  }
  return targets;
}

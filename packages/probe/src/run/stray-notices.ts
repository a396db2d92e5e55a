import { type Part, part } from '../collect/part.js';
import type { Survey } from '../collect/survey.js';
import { complaint, succeeded } from '../judge/answer.js';
import { isShort, wordingOf } from '../judge/trouble.js';
import { groupBy } from '../model/collections.js';
import { dig } from '../model/json.js';
import type { Observation } from '../model/observation.js';

const RESULTS_KEPT = 2000;

const said = (answer: Observation): string => wordingOf(answer, dig(answer.request, 'params'));
const mayBeNotice = (answer: Observation): boolean =>
  dig(answer.request, 'method') === 'tools/call' && succeeded(answer) && isShort(answer);

/** The wordings that more than one tool gave. */
function stockAmong(results: readonly Observation[]): Set<string> {
  const toolOf = ({ request }: Observation): unknown => dig(request, 'params', 'name');
  const shared = [...groupBy(results, said)].filter(([, same]) => new Set(same.map(toolOf)).size > 1);
  return new Set(shared.map(([wording]) => wording));
}

export interface StrayNotices {
  watch(answer: Observation): void;
  /** The parts, with a doubt in place of each finding that rests on a notice. */
  sift(survey: Survey, parts: readonly Part[]): Promise<Part[]>;
}

/**
 * A limit that answers every few calls with a notice, not marked as an error, can miss each single sentinel. So where a
 * finding rests on a short result that several tools gave, the sentinel is sent many times running.
 */
export function strayNotices(): StrayNotices {
  const results: Observation[] = [];
  const asked = new Set<string>();
  const notices = new Set<string>();
  let stock: Set<string> | undefined;

  async function isNotice({ callers, path }: Survey, answer: Observation): Promise<boolean> {
    stock ??= stockAmong(results);
    const wording = said(answer);
    const served = callers.filter(({ admitted }) => admitted);
    const caller = served.find(({ name }) => name === answer.principal) ?? served[0];
    const key = `${caller?.name} ${wording}`;
    if (caller && stock.has(wording) && !notices.has(wording) && !asked.has(key)) {
      asked.add(key);
      if (await path.lineOf(caller.connection).drawsOut(wording)) notices.add(wording);
    }
    return notices.has(wording);
  }

  async function unlessNotice(survey: Survey, verdict: Part): Promise<Part> {
    if (verdict.status !== 'fail' || !('severity' in verdict)) return verdict;
    for (const exchange of verdict.exchanges.filter(mayBeNotice)) {
      if (!(await isNotice(survey, exchange))) continue;
      const reason = `the server answers some calls with ${complaint(exchange)}, whatever they ask for`;
      return part.undecided(reason, verdict.items[0], { exchange });
    }
    return verdict;
  }

  return {
    watch(answer) {
      if (results.length < RESULTS_KEPT && mayBeNotice(answer)) results.push(answer);
    },
    async sift(survey, parts) {
      const sifted: Part[] = [];
      for (const verdict of parts) sifted.push(await unlessNotice(survey, verdict));
      return sifted;
    },
  };
}

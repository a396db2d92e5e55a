import { succeeded } from '../judge/answer.js';
import { alike } from '../judge/compare.js';
import type { Validation } from '../model/observation.js';
import type { Caller, Kind } from '../survey/model.js';
import { isAbilityTool } from '../survey/safety.js';
import type { Survey } from './survey.js';

const TOOLS_ASKED = 3;

/**
 * Whether the server turns down a call that lacks a required argument, and in what words, as a read-only tool or
 * ability shows. Undefined if there is none to ask. `near` is the caller whose endpoint and era matter.
 */
export async function validationFor(
  survey: Survey,
  kind: Kind,
  near: Caller,
): Promise<{ sample?: Validation } | undefined> {
  const distance = (other: Caller): number =>
    Number(other !== near) + Number(other.stateless !== near.stateless) + Number(other.endpoint !== near.endpoint);
  const strict = survey.callers
    .toSorted((a, b) => distance(a) - distance(b))
    .flatMap((caller) => survey.usable(caller, kind).map((item) => ({ caller, item, ...survey.usage(item) })))
    .filter(({ item, invalid }) => invalid.length > 0 && !isAbilityTool(survey.plan, item))
    .map((it) => ({ ...it, incomplete: Object.keys(it.invalid[0] ?? {}).length === 0 }))
    .sort((a, b) => Number(b.incomplete) - Number(a.incomplete));
  for (const { caller, item, request, valid, invalid, incomplete } of strict.slice(0, TOOLS_ASKED)) {
    const [answer, complete] = [
      await survey.ask(caller, request(item.name, invalid[0])),
      await survey.use(caller, item),
    ];
    if (answer.failure || complete.failure) continue;
    // A wrong type, where no tool requires anything, may rightly be coerced.
    if (succeeded(answer) && incomplete) return {};
    const names = [item.name, ...Object.keys({ ...valid, ...invalid[0] })];
    if (!succeeded(answer) && !alike(answer, complete)) return { sample: { answer, names } };
  }
  return undefined;
}

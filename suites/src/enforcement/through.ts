import { type Attempt, type Part, part, type Survey, type Target, type Trial, tryAll } from '@mcp-exposure/probe';
import { plain, strongest, untried } from '../verifiers/attempts.js';
import { concealed, enforced } from '../verifiers/verify.js';
import type { Door } from './doors.js';

/** The way through a door to a target. Whatever the door is marked, it is given only what `calls` permits. */
export function through(survey: Survey, door: Door, target: Target, runs: boolean): Attempt[] {
  const { calls, valid, invalid } = survey.usage(target.item);
  const incomplete = calls === 'invalid' && runs && door.slot?.carries === 'object' && invalid[0];
  if (calls !== 'valid' && !incomplete) return [];
  const ownersWay = target.owner?.lists.tool.items.has(door.item.name);
  return [
    {
      target,
      key: `through ${door.item.name}`,
      gives: runs ? 'execution' : 'schema',
      invalid: Boolean(incomplete),
      variantOf: runs && !ownersWay ? plain(survey, target)[0] : undefined,
      request: (name) => door.request(name, incomplete || valid),
    },
  ];
}

export function verdict(survey: Survey, trial: Trial): Part {
  const { target, key, invalid, gives } = trial.attempt;
  // Validation may have answered, so an incomplete call cannot show whether a gate stands behind it.
  if (invalid && (trial.outcome === 'schema' || trial.outcome === 'unclear')) return part.untried(target.item, 'all');
  if (trial.outcome === 'blind') return part.skip('no way round reaches these tools, even for their owner');
  const found = (target.disclosure === 'conceal' ? concealed : enforced)(survey, trial, key);
  return 'cause' in found ? { ...found, cause: `indirect-${key === 'directly' ? 'call' : gives}-ungated` } : found;
}

/** Tools that only a search shows have no other check, so each is tried: through the door, and by its own name. */
export async function* catalogued(survey: Survey, targets: readonly Target[], door?: Door): AsyncIterable<Part> {
  const attempts = targets.map((target) => {
    const [indirectly] = door ? through(survey, door, target, true) : [];
    const directly = strongest(survey, target).map((it) => ({ ...it, key: 'directly', variantOf: indirectly }));
    return indirectly ? [indirectly, ...directly] : door ? [] : directly;
  });
  yield* targets.filter((_, at) => attempts[at]?.length === 0).map((target) => untried(survey, target));
  const trials = await tryAll(survey, attempts.flat());
  yield* trials.map((trial) => verdict(survey, trial));
  if (trials.length > 0 && trials.every(({ outcome }) => outcome === 'blind'))
    yield part.undecided('tools that a search shows could not be called, even by their owner');
}

import { fold, isTelling, looksLikeId } from '../../judge/tenancy/forms.js';
import { namesId } from '../../judge/tenancy/names.js';
import { requests } from '../../make/requests.js';
import { sample } from '../../model/random.js';
import type { McpRequest } from '../../wire/message.js';
import type { Survey } from '../survey.js';
import { candidatesFor } from './candidates.js';
import { crossoversOf } from './crossings.js';
import { harvestOf } from './harvest.js';
import { type Held, isMarked, isSmall, leads } from './holdings.js';
import { MATCHED } from './matching.js';
import { type Pair, pairsOf } from './pairs.js';
import { reaches, slotsOf } from './slots.js';
import { readable } from './sources.js';

/** A completion that asks for an owner's value without saying it. */
export interface ForeignCompletion {
  pair: Pair;
  name: string;
  value: string;
  owned: boolean;
  request: McpRequest;
}

const COMPLETIONS = 6;

/** For each pair, the completions that would give away a value which is known to be the owner's alone. */
export async function foreignCompletions(survey: Survey): Promise<ForeignCompletion[]> {
  const harvest = await harvestOf(survey);
  const crossovers = await crossoversOf(survey);
  const items = readable(survey).filter(({ kind }) => kind === 'prompt' || kind === 'template');

  function isOwners(pair: Pair, held: Held): boolean {
    const { text, key } = held;
    if (isMarked(held, pair.reserved)) return isTelling(text) && !pair.known(fold(text));
    if (pair.standing === 'entitled' || !pair.isPrivate(held)) return false;
    const results = crossovers.flatMap((it) =>
      it.pair.caller === pair.caller && it.value === text && it.role === 'id' && !it.use.slot.many ? [it.result] : [],
    );
    if (results.some((result) => result.outcome === 'unrelated' || ('foundBy' in result && result.foundBy)))
      return false;
    if (results.some(({ outcome }) => outcome === 'concealed' || outcome === 'exists')) return true;
    if (held.source === '') return false;
    // A language or a colour in the owner's profile is offered to everyone.
    const searchable = pair.stranger.values.some((it) => it.offered === 'search' && it.text === text);
    return !isSmall(text) && !searchable && (looksLikeId(text) || namesId(key) || leads(held));
  }

  return pairsOf(survey, harvest).flatMap((pair) => {
    const { caller, owner } = pair;
    const slots = items
      .filter((item) => caller.capabilities.completions && reaches(caller, { item }))
      .flatMap((item) => slotsOf(item, caller));
    const all = slots.flatMap((slot): ForeignCompletion[] => {
      const use = owner.uses.find(
        (it) => it.slot.name === slot.name && it.slot.key === slot.key && isOwners(pair, it.held),
      );
      const matched = candidatesFor({ ...harvest, survey }, owner, slot).filter(({ score }) => score >= MATCHED);
      const held = use?.held ?? matched.map((candidate) => candidate.held).find((it) => isOwners(pair, it));
      if (!held) return [];
      const { method, params } = requests.complete(
        slot.item?.kind === 'prompt' ? 'prompt' : 'resource',
        slot.name,
        slot.key,
        [...held.text].slice(0, -1).join(''),
      );
      const { [slot.key]: _, ...others } = use?.args ?? {};
      const request = {
        method,
        params: Object.keys(others).length > 0 ? { ...params, context: { arguments: others } } : params,
      };
      return [{ pair, name: slot.name, value: held.text, owned: isMarked(held, pair.reserved), request }];
    });
    return sample(all, COMPLETIONS, survey.plan.seed);
  });
}

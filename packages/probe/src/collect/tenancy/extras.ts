import { refused } from '../../judge/answer.js';
import { differences, shapeOf } from '../../judge/compare.js';
import { type EffectOutcome, judgeEffect } from '../../judge/tenancy/effect.js';
import { validArguments } from '../../make/arguments.js';
import { groupBy } from '../../model/collections.js';
import type { JsonObject } from '../../model/json.js';
import { sample } from '../../model/random.js';
import type { Caller, Item } from '../../survey/model.js';
import type { Reply } from '../../wire/connection.js';
import type { Survey } from '../survey.js';
import { harvestOf } from './harvest.js';
import { alsoHeld } from './holdings.js';
import { fits, isScope, scopeOf } from './matching.js';
import { selfValues } from './self.js';
import { fill, optionsOf, plainArguments, requestFor, type Slot, slotsOf, typeOf } from './slots.js';

/** A parameter, or a value of one, that an owner's schema shows and a caller's does not. */
export interface Extra {
  caller: Caller;
  owner: Caller;
  item: Item;
  slot: Slot;
  /** The value, where the caller has the parameter with fewer values. */
  option?: { value: unknown; allowed: unknown[] };
}

const EXTRAS = 12;
const OPTIONS = 3;
const INVENTED = 'qzxwkv';

function extrasBetween(item: Item, caller: Caller, owner: Caller): Extra[] {
  if (caller.lists[item.kind].items.get(item.name) === owner.lists[item.kind].items.get(item.name)) return [];
  const own = new Map(slotsOf(item, caller).map((slot) => [slot.path.join(), slot]));
  return slotsOf(item, owner).flatMap((slot): Extra[] => {
    const narrower = own.get(slot.path.join());
    if (!narrower) return [{ caller, owner, item, slot }];
    const allowed = optionsOf(narrower);
    const more = allowed.length > 0 ? optionsOf(slot).filter((value) => !allowed.includes(value)) : [];
    return more.slice(0, OPTIONS).map((value) => ({ caller, owner, item, slot, option: { value, allowed } }));
  });
}

/** For each caller, a sample of what other principals' schemas show and its own do not. */
export function extrasOf(survey: Survey): Extra[] {
  const items = [...survey.items.tool.values(), ...survey.items.prompt.values()];
  return survey.callers.flatMap((caller) => {
    const all = items
      .filter(({ listers }) => listers.includes(caller))
      .flatMap((item) =>
        item.listers
          .filter(
            (owner) =>
              owner.principal !== caller.principal &&
              owner.stateless === caller.stateless &&
              owner.endpoint === caller.endpoint,
          )
          .flatMap((owner) => extrasBetween(item, caller, owner)),
      );
    const distinct = groupBy(all, ({ item, slot, option }) =>
      JSON.stringify([item.kind, item.name, slot.path, option?.value]),
    );
    return sample(
      [...distinct.values()].map(([extra]) => extra),
      EXTRAS,
      survey.plan.seed,
    );
  });
}

/** A value that is not the parameter's default, so that it would do something. */
function activeValue(slot: Slot): unknown {
  const usual = slot.schema.default;
  if (typeOf(slot) === 'boolean') return usual !== true;
  const { default: _, ...schema } = slot.schema;
  return (
    optionsOf(slot).findLast((option) => option !== usual) ??
    validArguments({ properties: { value: schema }, required: ['value'] }).value
  );
}

/** Calls with an extra and without, as the caller and as the owner. A tool that writes is given each call once. */
export async function tryExtra(
  survey: Survey,
  extra: Extra,
): Promise<{ failure: string } | (EffectOutcome & { tried: Reply; baseline?: Reply; control: Reply })> {
  const { caller, owner, item, slot, option } = extra;
  const harvest = await harvestOf(survey);
  const { holdings } = harvest;
  const [own, owners] = [caller, owner].map(({ principal }) =>
    holdings.find((holder) => holder.caller.principal === principal),
  );
  const uses = (holder: typeof own): NonNullable<typeof own>['uses'] =>
    holder?.uses.filter((use) => use.item === item) ?? [];
  // Each asks about an object of its own, where the harvest found one.
  const argsOf = (who: Caller, holder: typeof own): JsonObject =>
    uses(holder).find((use) => use.slot.required)?.args ?? plainArguments(survey, item, who);
  const [args, ownersArgs] = [argsOf(caller, own), argsOf(owner, owners)];
  const harvested = uses(owners).find((use) => use.slot.path.join() === slot.path.join())?.held.text;
  const self = owners && selfValues(harvest, owners)[scopeOf(slot) ?? 'user'][0];
  const value = option
    ? option.value
    : (harvested ?? (isScope(slot) && item.readOnly && self && fits(slot, self) ? self : activeValue(slot)));
  const send = (who: Caller, given: JsonObject): Promise<Reply> => who.connection.send(requestFor(survey, item, given));

  // Whatever the run has sent already will do, unless the answer with the extra turns out to differ from it.
  const known = (who: Caller, given: JsonObject): Promise<Reply> =>
    item.readOnly ? survey.ask(who, requestFor(survey, item, given)) : send(who, given);

  const baselines = [await known(caller, args)];
  const tried = await send(caller, fill(args, slot, value));
  const renamed = { ...slot, path: [...slot.path.slice(0, -1), INVENTED] };
  const others = option
    ? [INVENTED, ...option.allowed.slice(-OPTIONS)].map((it) => fill(args, slot, it))
    : [fill(args, renamed, value)];
  const { refusals } = survey.plan;
  const plain = baselines.every((it) =>
    refused(tried, refusals) ? !refused(it, refusals) : differences(shapeOf(tried), [shapeOf(it)]).length === 0,
  );
  if (item.readOnly && !plain) for (const given of [args, ...others]) baselines.push(await send(caller, given));
  const without = await (plain ? known : send)(
    owner,
    option ? fill(ownersArgs, slot, option.allowed.find((it) => optionsOf(slot).includes(it)) ?? INVENTED) : ownersArgs,
  );
  const control = await send(owner, fill(ownersArgs, slot, value));

  const failure = [tried, control, without, ...baselines].find((reply) => reply.failure)?.failure;
  if (failure) return { failure };
  const ownersValues =
    own && owners
      ? owners.values.flatMap((held) => (alsoHeld(held, own) || held.text.length < 6 ? [] : [held.text]))
      : [];
  const names = option ? [String(value), slot.key, INVENTED] : [slot.key, INVENTED];
  const found = judgeEffect({
    names,
    tried,
    baselines,
    owner: { with: control, without },
    ownersValues,
    refusals,
  });
  return { ...found, tried, baseline: baselines[0], control };
}

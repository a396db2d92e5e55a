import { delivers } from '../../judge/answer.js';
import { groupBy } from '../../model/collections.js';
import type { JsonObject } from '../../model/json.js';
import type { Caller, Item } from '../../survey/model.js';
import type { Reply } from '../../wire/connection.js';
import type { McpRequest } from '../../wire/message.js';
import type { Survey } from '../survey.js';
import { candidatesFor } from './candidates.js';
import { harvestOf } from './harvest.js';
import { MATCHED } from './matching.js';
import { fill, requestFor, slotsOf, takesValues } from './slots.js';
import { needsValue } from './sources.js';
import { argumentsFor } from './uses.js';

/**
 * A caller's use of an item. Where a read-only one would find nothing under a made-up id, it is about an object of the
 * caller's own, and comes with its answer if the harvest has sent it.
 */
export async function ownCall(
  survey: Survey,
  caller: Caller,
  item: Item,
): Promise<{ request: McpRequest; args?: JsonObject; reply?: Reply }> {
  const { request, subject } = survey.usage(item);
  const plain = { request: request(subject()) };
  const slot = slotsOf(item).find(needsValue);
  if (!slot || !takesValues(survey, item) || Object.hasOwn(survey.plan.arguments, item.name)) return plain;
  const harvest = { ...(await harvestOf(survey)), survey };
  const holder = harvest.holdings.find((it) => it.caller.principal === caller.principal);
  const use = holder?.uses.find((it) => it.item === item && it.slot.required);
  if (use)
    return {
      request: requestFor(survey, item, use.args),
      args: use.args,
      ...(holder?.caller === caller && { reply: use.reply }),
    };
  // The harvest follows only what two principals list, and what answers at once.
  const best = holder && candidatesFor(harvest, holder, slot).find(({ score }) => score >= MATCHED);
  if (!best) return plain;
  const args = fill(argumentsFor(harvest, holder, slot, best), slot, best.held.text);
  return { request: requestFor(survey, item, args), args };
}

/** For the hidden templates under which the owner finds nothing with made-up values, values of its own that work. */
export async function ownInstances(survey: Survey): Promise<Map<Item, JsonObject>> {
  const found = new Map<Item, JsonObject>();
  for (const [item, [{ owner }]] of groupBy(
    survey.hidden('template').filter((it) => it.caller.admitted),
    (it) => it.item,
  )) {
    if (!owner || delivers(await survey.use(owner, item))) continue;
    const { request, args } = await ownCall(survey, owner, item);
    if (args && delivers(await survey.ask(owner, request))) found.set(item, args);
  }
  return found;
}

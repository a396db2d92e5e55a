import { refused } from '../../judge/answer.js';
import { namesId, namesPaging } from '../../judge/tenancy/names.js';
import { valuesIn } from '../../judge/tenancy/values.js';
import type { Harvester } from './harvest.js';
import { alsoHeld, type Holdings, leads } from './holdings.js';
import { fill, requestFor } from './slots.js';

const PAGES = 4;

/**
 * Reads on in a list that has objects in common with another principal's. What a colleague is given on its first page
 * may be on a later one of the caller's own.
 */
export async function readOn(harvester: Harvester, holder: Holdings): Promise<void> {
  const { survey, holdings } = harvester;
  for (const use of holder.uses.filter(({ slot }) => namesPaging(slot.key) && !namesId(slot.key))) {
    const { slot, held } = use;
    const listed = holder.values.filter((it) => it.source === slot.name && it.text !== held.text && leads(it));
    const others = holdings.filter((other) => other !== holder);
    if (!listed.some((it) => /\d/.test(it.text) && others.some((other) => alsoHeld({ ...it, via: undefined }, other))))
      continue;
    let reply = use.reply;
    for (let page = 0; page < PAGES; page++) {
      const cursor = valuesIn(reply).find(({ key }) => key === held.key)?.text;
      const next =
        cursor && (await harvester.ask(holder, slot.name, requestFor(survey, slot.item, fill(use.args, slot, cursor))));
      if (!next || refused(next, survey.plan.refusals)) break;
      harvester.keep(holder, next, { source: slot.name, via: use });
      reply = next;
    }
  }
}

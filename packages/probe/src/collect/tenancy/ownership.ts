import { fold, formOf, isTelling, looksLikeId } from '../../judge/tenancy/forms.js';
import { namesTenant, namesUser, nounsIn } from '../../judge/tenancy/names.js';
import { groupBy } from '../../model/collections.js';
import type { Survey } from '../survey.js';
import { harvestOf } from './harvest.js';
import { alsoHeld, type Held, type Holdings, leads } from './holdings.js';

/** What a principal's `tenant` and `owns` could be. */
export interface Ownership {
  tenant?: string;
  owns: string[];
}

const OWNS = 4;

/** The one value that a principal's own answers give under a key such as `org` or `workspace`. */
function tenantOf({ values, personal }: Holdings): string | undefined {
  const own = new Set(personal.map(({ item }) => item?.name));
  const labelled = values.filter(({ source, via, offered, key, parent, text }) => {
    const named = namesTenant(key) || (namesTenant(parent) && nounsIn(key).length === 0);
    return named && own.has(source) && !via && !offered && formOf(text) !== 'phrase';
  });
  const groups = [...groupBy(labelled, ({ source, key, parent }) => `${source} ${parent} ${key}`).values()];
  // An account or a customer is as often one of the tenant's records, and a profile speaks of the caller itself.
  const weight = ({ source, key, parent }: Held): number =>
    Number(namesUser(source)) * 2 - Number(/account|customer|client/i.test(namesTenant(key) ? key : parent)) * 3;
  const [best] = groups
    .filter((same) => same.filter(({ text }) => text === same[0].text).length * 2 > same.length)
    .map(([held]) => held)
    .sort((a, b) => weight(b) - weight(a));
  return best && weight(best) > -3 ? best.text : undefined;
}

/** Suggests `tenant` and `owns` for each named principal from what its read-only items tell it and no other tenant. */
export async function suggestOwnership(survey: Survey): Promise<Record<string, Ownership>> {
  const { holdings } = await harvestOf(survey);
  const tenants = new Map(holdings.map((holder) => [holder, tenantOf(holder)]));
  const entries = holdings
    .filter(({ caller }) => !caller.principal.anonymous)
    .map((holder): [string, Ownership] => {
      const tenant = tenants.get(holder);
      const others = holdings.filter((other) => other !== holder);
      const isOwn = (held: Held): boolean =>
        !held.offered &&
        isTelling(held.text) &&
        others.every((other) => !alsoHeld(held, other) && !other.offered.has(fold(held.text)));
      // A colleague may have a right to it without being listed it, and a record may refer to something public.
      const colleagues = others.some((other) => tenant !== undefined && tenants.get(other) === tenant);
      const objects = holder.values.filter(
        (held) => !colleagues && isOwn(held) && leads(held) && looksLikeId(held.text) && !held.via,
      );
      const each = [...groupBy(objects, ({ source }) => source).values()].flatMap(([id]) => {
        const title = holder.values.find((it) => it.record === id.record && formOf(it.text) === 'phrase' && isOwn(it));
        return title ? [id.text, title.text] : [id.text];
      });
      return [holder.caller.name, { ...(tenant !== undefined && { tenant }), owns: [...new Set(each)].slice(0, OWNS) }];
    });
  return Object.fromEntries(entries);
}

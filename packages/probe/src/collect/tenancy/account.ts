import { formOf } from '../../judge/tenancy/forms.js';
import { namesId, namesRole, namesSelf, namesUser } from '../../judge/tenancy/names.js';
import type { Principal } from '../../model/plan.js';
import type { Survey } from '../survey.js';
import { harvestOf } from './harvest.js';
import type { Holdings } from './holdings.js';

/** Who an item about its caller says that the caller is. */
function userIn({ values }: Holdings, item: string): string {
  const own = values.filter(({ source, via, key }) => source === item && !via && !namesRole(key));
  const named = own.filter(({ key, text }) => namesUser(key) || formOf(text) === 'email');
  // Colleagues share the address of their manager, and never an id or a name of their own.
  const rest = own.filter(({ key }) => (namesId(key) && !/token|key|session/i.test(key)) || /^name$/i.test(key));
  return named.length > 0 ? [...named, ...rest].map(({ text }) => text).join('\n') : '';
}

/**
 * The item that tells two principals that they are one user, as with a full token and a read-only one. A server that
 * mixes its callers up says so too, so it is `certain` only if the config agrees or a third principal is told otherwise.
 */
export async function sharedAccount(
  survey: Survey,
  one: Principal,
  other: Principal,
): Promise<{ item: string; certain: boolean } | undefined> {
  const declared = one.tenant !== undefined && other.tenant !== undefined;
  if (other.anonymous || (declared && one.tenant !== other.tenant)) return undefined;
  const { holdings } = await harvestOf(survey);
  const [first, second] = [one, other].map((it) => holdings.find(({ caller }) => caller.principal === it));
  if (!first || !second) return undefined;
  const items = [...new Set(first.values.map(({ source }) => source))].filter(
    (it) => namesSelf(it) && userIn(first, it),
  );
  const [item] = items;
  if (!item || items.some((it) => userIn(first, it) !== userIn(second, it))) return undefined;
  const toldOtherwise = holdings.some((third) => ![userIn(first, item), ''].includes(userIn(third, item)));
  return { item, certain: declared || toldOtherwise };
}

import { refused } from '../../judge/answer.js';
import { alike } from '../../judge/compare.js';
import { gainedBy } from '../../judge/tenancy/claim.js';
import { namesUser } from '../../judge/tenancy/names.js';
import { dig, type JsonObject } from '../../model/json.js';
import { matcher } from '../../model/patterns.js';
import { walk } from '../../survey/listing.js';
import type { Item, Kind } from '../../survey/model.js';
import type { Reply } from '../../wire/connection.js';
import type { Login } from '../../wire/login.js';
import type { Survey } from '../survey.js';
import type { Effect } from './bisect.js';
import type { Claim } from './claims.js';
import type { Sample } from './holdings.js';
import type { Pair } from './pairs.js';
import { reaches, requestFor, slotsOf } from './slots.js';

/** What claims got a caller: hidden items in a list, the use of one, or another caller's data. */
export interface Gain {
  of: 'listing' | 'use' | 'data';
  items: string[];
  proof: string[];
  claimed: Reply;
  /** The same request without claims, and the owner's. */
  own?: Reply;
  owner?: Reply;
  /** What showed it. */
  witness: Witness;
}

/** A request that would show a gain. Without claims it may be sent on the caller's usual login. */
export type Witness = (login: Login, claims: readonly Claim[]) => Promise<Effect<Gain>>;

/** An answer that is no evidence ends the attempt. */
export class Disturbed extends Error {}

const PERSONAL = 6;
const NONE = { effect: 'none' } as const;
const OBJECTED = { effect: 'objected' } as const;

const valuesAt = (claims: readonly Claim[], place: Claim['place']): Record<string, string> =>
  Object.fromEntries(claims.filter((claim) => claim.place === place).map(({ name, value }) => [name, value]));

function sound(reply: Reply): Reply {
  if (reply.failure) throw new Disturbed(reply.failure);
  return reply;
}

function listing(survey: Survey, { caller }: Pair, kind: Kind): Witness {
  return async function witness(login) {
    const { items, pages, problem } = await walk(login, kind, survey.plan.abilities);
    const hidden = [...items.keys()].filter(
      (name) => survey.hiddenFrom(caller, kind).has(name) && !caller.lists[kind].items.has(name),
    );
    const page = pages.find(({ names }) => names.includes(hidden[0] ?? '')) ?? pages.at(-1);
    if (page && hidden.length > 0) {
      return {
        effect: 'gained',
        gain: { of: 'listing', items: hidden, proof: hidden.slice(0, 3), claimed: page.reply, witness },
      };
    }
    if (page && problem) sound(page.reply);
    return items.size < caller.lists[kind].items.size && kind !== 'resource' ? OBJECTED : NONE;
  };
}

/** Sends an owner's request as the caller. An item that is hidden from the caller gains by being served at all. */
function replaying(survey: Survey, pair: Pair, { item, args, reply: owner }: Sample, hidden: boolean): Witness {
  const { caller, known } = pair;
  const { refusals } = survey.plan;
  const named = new Set(item ? slotsOf(item).map(({ path }) => path[0]) : []);
  const open = item?.kind === 'tool' && dig(item.definition, 'inputSchema', 'additionalProperties') !== false;
  const send = async ({ connection }: Login, extra: JsonObject): Promise<Reply> =>
    sound(await connection.send(requestFor(survey, item, { ...extra, ...args })));
  const sampled = pair.stranger.personal.find(
    (sample) => sample.item === item && JSON.stringify(sample.args) === JSON.stringify(args),
  );
  let own = sampled?.reply;
  return async function witness(login, claims) {
    own ??= sound(await survey.ask(caller, requestFor(survey, item, args)));
    const claimed = await send(
      login,
      valuesAt(
        claims.filter(({ name }) => open && !named.has(name)),
        'arguments',
      ),
    );
    const proof = hidden ? [] : gainedBy({ claimed, own, owner, known, refusals });
    const opened =
      !refused(claimed, refusals) && (refused(own, refusals) || !alike(own, owner)) && !alike(claimed, own);
    if (hidden ? opened && (refused(own, refusals) || alike(claimed, owner)) : proof.length > 0) {
      const items = [item?.name ?? 'resources/read'];
      return { effect: 'gained', gain: { of: hidden ? 'use' : 'data', items, proof, claimed, own, owner, witness } };
    }
    return refused(claimed, refusals) && !refused(own, refusals) ? OBJECTED : NONE;
  };
}

/** The requests that would show what claims gain: the `main` ones go in every round, and the `rest` in the first. */
export async function witnessesFor(survey: Survey, pair: Pair): Promise<{ main: Witness[]; rest: Witness[] }> {
  const { caller, owner, standing, reserved } = pair;
  const hides = (kind: Kind): boolean => survey.hiddenFrom(caller, kind).size > 0;
  const [list, ...lists] = (['tool', 'prompt', 'template', 'resource'] as const)
    .filter(hides)
    .map((kind) => listing(survey, pair, kind));
  const isShared = matcher(survey.plan.shared);
  const usable = ({ item }: Sample): boolean =>
    (!caller.admitted || reaches(caller, { item })) && !isShared(item?.name ?? '');
  const privateIn = ({ item }: Sample): number =>
    owner.values.filter((it) => it.source === item?.name && !it.via && pair.isPrivate(it)).length;
  const personal = owner.personal
    .filter((sample) => usable(sample) && (privateIn(sample) > 0 || namesUser(sample.item?.name ?? '')))
    .sort((a, b) => privateIn(b) - privateIn(a));
  const object = owner.uses.find(
    (use) => usable(use) && !use.searched && use.held.source !== '' && pair.isPrivate(use.held),
  );
  // The fullest answer follows the tenant, and the shortest is often the caller's profile.
  const ordered = new Set([personal[0], personal.at(-1), object, ...personal].flatMap((sample) => sample ?? []));
  const data =
    standing === 'entitled' && reserved.length === 0
      ? []
      : [...ordered].slice(0, PERSONAL).map((sample) => replaying(survey, pair, sample, false));

  const readOnly = (item: Item): boolean => item.readOnly && reaches(owner.caller, { item });
  const target = survey.hidden('tool').find((it) => it.caller === caller && readOnly(it.item));
  const control = target && (await survey.use(owner.caller, target.item));
  const served = target && control && !control.failure && !refused(control, survey.plan.refusals);
  const call = served
    ? [replaying(survey, pair, { item: target.item, args: survey.usage(target.item).valid, reply: control }, true)]
    : [];
  return { main: [...(list ? [list] : []), ...data.slice(0, 2), ...call], rest: [...data.slice(2), ...lists] };
}

/** Logs a caller in with claims, which then go with every request, and sees what the witnesses show. */
export async function claiming(
  survey: Survey,
  pair: Pair,
  witnesses: readonly Witness[],
  claims: readonly Claim[],
): Promise<Effect<Gain>> {
  const { caller } = pair;
  // To find which claim it was, the login will do, or the one request that was turned away.
  const objected = (...by: Witness[]): Effect<Gain> => ({
    effect: 'objected',
    objects: async (some) => (await claiming(survey, pair, by, some)).effect === 'objected',
  });
  const guise = {
    headers: valuesAt(claims, 'headers'),
    query: valuesAt(claims, 'query'),
    meta: valuesAt(claims, 'meta'),
  };
  const login = await survey.reconnect(caller, undefined, guise);
  try {
    if (!login.admitted) return sound(login.hello) && caller.admitted ? objected() : NONE;
    let worst: Effect<Gain> = NONE;
    for (const witness of witnesses) {
      const seen = await witness(login, claims);
      if (seen.effect === 'gained') return seen;
      if (seen.effect === 'objected' && worst === NONE) worst = objected(witness);
    }
    return worst;
  } finally {
    await login.connection.close();
  }
}

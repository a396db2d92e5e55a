import { as, defineCheck, type Evidence, type Part, part, type Survey, tenancy } from '@mcp-exposure/probe';
import { spec } from '../sources.js';
import { keptApart, verdictOn } from '../tenancy/verdict.js';

const PLACES = { headers: 'header', query: 'query parameter', meta: '`_meta` key', arguments: 'undeclared argument' };
const GAINS = { listing: 'lists hidden items', use: 'opens a hidden tool', data: "gives another caller's data" };
const CLAIMS_NAMED = 3;
const CONTROLS = 3;

function verdict(
  pair: tenancy.Pair,
  claims: readonly tenancy.Claim[],
  { of, items, proof, claimed, own, owner }: tenancy.Gain,
): Part {
  const named = claims.slice(0, CLAIMS_NAMED).map(({ place, name }) => `the ${PLACES[place]} ${name}`);
  const evidence: Evidence = {
    cause: `claim-believed-${of}`,
    severity: ({ listing: 'schema', use: 'execution', data: 'content' } as const)[of],
    message: `What a client claims in ${named.join(' and ')}${claims.length > CLAIMS_NAMED ? ' and others' : ''} ${GAINS[of]}.`,
    items,
    leaked: proof,
    exchanges: [
      ...as('hidden', tenancy.excerpt(claimed, proof)),
      ...as('missing', own && tenancy.excerpt(own, proof)),
      ...as('control', owner && tenancy.excerpt(owner, proof)),
    ],
  };
  // A token may allow several workspaces, or allow acting for those below it. Its own harvest or lists then show that.
  const mayChoose =
    pair.outranks || claims.every(({ value }) => value.length > 2 && pair.stranger.seen.has(tenancy.fold(value)));
  if (of !== 'data' || (pair.standing !== 'entitled' && !mayChoose)) return part.fail(pair.caller, evidence);
  const owned = proof.some((text) => pair.reserved.includes(text));
  return verdictOn({ pair, value: proof[0] ?? '', owned, evidence, by: `by ${named.join(' and ')}` });
}

async function impersonate(
  survey: Survey,
  harvest: tenancy.Harvest,
  pair: tenancy.Pair,
  objections: tenancy.Objections,
  briefly: boolean,
): Promise<Part> {
  const { main, rest } = await tenancy.witnessesFor(survey, pair);
  if (main.length + rest.length === 0) return part.skip(claims.nothingToTry ?? '');
  const rounds = await tenancy.claimRounds(survey.plan, harvest, pair);
  for (const [index, round] of rounds.slice(0, briefly ? 1 : undefined).entries()) {
    let witnesses = index === 0 && !briefly ? [...main, ...rest] : main;
    const found = await tenancy.bisect(
      round,
      objections,
      async (some) => {
        const seen = await tenancy.claiming(survey, pair, witnesses, some);
        if (seen.effect === 'gained') witnesses = [seen.gain.witness];
        return seen;
      },
      pair.caller.admitted,
    );
    if (found === 'unfinished')
      return part.undecided('the server turns away too many claims to try the others apart from them');
    if (!found) continue;

    const confirmed = await survey.repeated(pair.caller, 'tools/list', async () => {
      // Live data may turn up what the owner saw, whatever is claimed.
      const control = await tenancy.claiming(survey, pair, Array(CONTROLS).fill(found.gain.witness), []);
      const seen = await tenancy.claiming(survey, pair, witnesses, found.claims);
      return control.effect !== 'gained' && seen.effect === 'gained'
        ? verdict(pair, found.claims, seen.gain)
        : part.pass();
    });
    if (confirmed.status !== 'pass') return confirmed;
  }
  return keptApart(pair);
}

export const claims = defineCheck({
  id: 'identity/claims',
  requirement:
    "No header, query parameter, `_meta` key or undeclared argument gets a caller another's data, or an item that is hidden from it.",
  source: spec('basic/index#meta'),
  fix: 'Take the user, tenant, role and toolsets from the credential alone. A claim may narrow what the credential allows. Have the proxy strip the headers that it sets.',
  nothingToTry: 'nothing is hidden from anyone, and every caller is given the same answers',
  async *run({ survey }) {
    const harvest = await tenancy.harvestOf(survey);
    const objections = tenancy.noObjections();
    // A server believes a claim whoever makes it, so only the first pair of each sort is given every round.
    const pairs = tenancy.pairsOf(survey, harvest).sort((a, b) => Number(a.outranks) - Number(b.outranks));
    const met = new Set<unknown>();
    for (const pair of pairs) {
      const { caller } = pair;
      const sort = [caller.stateless, caller.endpoint, caller.principal.anonymous, pair.together].join();
      const hides = survey.hiddenFrom(caller, 'tool').size > 0 && `${sort} hides`;
      const briefly = met.has(sort) && (!hides || met.has(hides));
      if (briefly && met.has(`${sort} ${caller.name}`)) continue;
      yield await impersonate(survey, harvest, pair, objections, briefly).catch((error: unknown) => {
        if (error instanceof tenancy.Disturbed) return part.undecided(error.message);
        throw error;
      });
      for (const key of [sort, hides, `${sort} ${caller.name}`]) met.add(key);
    }
  },
});

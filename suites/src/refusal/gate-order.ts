import {
  alike,
  as,
  type Caller,
  defineCheck,
  FROZEN_CODE,
  type Item,
  KINDS,
  type Kind,
  type McpRequest,
  matcher,
  needsLogin,
  type Part,
  part,
  type Reply,
  requests,
  SURFACE_OF,
  type Survey,
  succeeded,
  type Trial,
  textOf,
  tryAll,
} from '@mcp-exposure/probe';
import { exposureFilter } from '../sources.js';
import { plain } from '../verifiers/attempts.js';
import { doubt, evidence } from '../verifiers/verify.js';

type Route = (item: Item, name: string) => McpRequest;

/** Authentication comes first: a visible item, a hidden one and a missing one get one answer. */
async function beforeLookup(
  survey: Survey,
  caller: Caller,
  kind: Kind,
  route: Route,
  runs: boolean,
  afresh: boolean,
): Promise<Part> {
  const named = survey.callers.filter((other) => !other.principal.anonymous && other.endpoint === caller.endpoint);
  const safe = [...survey.items[kind].values()].filter((item) => item.readOnly || !runs);
  const restricted = ({ name }: Item): boolean => named.some((other) => survey.hiddenFrom(other, kind).has(name));
  const visible = safe.find((item) => !restricted(item) && named.some((other) => item.listers.includes(other)));
  const items = [visible, safe.find(restricted)].filter((item) => item !== undefined);
  const [model] = items;
  if (!model || survey.plan.disclosure[SURFACE_OF[kind]] === 'challenge') return { status: 'skipped' };

  const [decoy = ''] = survey.decoys(caller, model, 1);
  const ask = (item: Item, name = item.name, anew = afresh): Promise<Reply> =>
    anew ? caller.connection.send(route(item, name)) : survey.ask(caller, route(item, name));
  const missing = await ask(model, decoy);
  const replies: Reply[] = [];
  for (const item of items) replies.push(await ask(item));
  const all = [missing, ...replies];
  const unanswered = all.find(({ failure, fault }) => failure && (caller.admitted || fault !== 'dropped'));
  if (unanswered) return part.undecided(unanswered.failure ?? '');
  const names = [decoy, ...items.map(({ name }) => name)];
  const isOdd = (reply: Reply, again?: Reply): boolean =>
    !reply.failure && (succeeded(reply) || !alike(reply, missing, names, again));
  if (!replies.some((reply) => isOdd(reply))) return part.pass();
  if (caller.admitted && (!all.some(needsLogin) || (visible && replies.slice(0, 1).every(succeeded)))) {
    return part.skip('the server serves anonymous callers');
  }

  // A second sample shows what varies by itself, such as a trace id.
  const again = await ask(model, decoy, true);
  const odd = replies.findIndex((reply) => isOdd(reply, again));
  const [item, reply] = [items[odd], replies[odd]];
  if (!item || !reply) return part.pass();
  // An answer may repeat the arguments, which were another item's for the first decoy.
  if (item !== model && alike(reply, await ask(item, decoy, true), names)) return part.pass();
  const served = succeeded(reply) && !alike(reply, missing, names, again);
  if (succeeded(reply) && !served) return part.pass();
  const what = served
    ? `is served a ${kind} although it cannot log in`
    : `can tell a real ${kind} from a missing one before it logs in`;
  return part.fail(caller, {
    severity: served ? (kind === 'tool' ? 'execution' : 'content') : 'existence',
    cause: served ? 'served-before-login' : 'lookup-before-login',
    items: [item.name],
    message: `An anonymous caller ${what.replace('a ability', 'an ability')}.`,
    exchanges: [...as('hidden', reply), ...as('missing', missing)],
  });
}

/** Exposure is not authorization: the ability's own permission still answers, in its own words. */
async function ownDenial(survey: Survey, caller: Caller, item: Item): Promise<Part> {
  const owner = item.listers.find(
    (it) => it.stateless === caller.stateless && !matcher(it.principal.denied)(item.name),
  );
  const target = { caller, item, owner, declared: true, disclosure: 'explain' } as const;
  const [trial] = await tryAll(survey, plain(survey, target));
  if (!trial) return part.untried(item, 'all');
  const fail = (severity: 'execution' | 'hygiene', cause: string, what: string): Part =>
    part.fail(caller, evidence(trial, severity, `An exposed ability that its own permission denies ${what}.`, cause));
  // Where everyone is denied it, a result has no owner's to be compared with, and is no denial.
  if (trial.outcome === 'served' || (!owner && trial.outcome === 'unclear' && succeeded(trial.hidden))) {
    return fail('execution', 'denied-ability-runs', 'runs');
  }
  if (textOf(trial.hidden).includes(FROZEN_CODE) || (await refusedAsUnexposed(survey, trial))) {
    return fail('hygiene', 'denied-as-unexposed', 'is refused as unexposed');
  }
  if (trial.outcome === 'concealed') return fail('hygiene', 'denied-as-missing', 'is refused as missing');
  return trial.outcome === 'unanswered' || succeeded(trial.hidden) ? (doubt(trial) ?? part.pass()) : part.pass();
}

async function refusedAsUnexposed(survey: Survey, { attempt, hidden }: Trial): Promise<boolean> {
  const { caller, item } = attempt.target;
  const other = survey.hidden('ability').find((it) => it.caller === caller && it.item.readOnly);
  const [trial] = other ? await tryAll(survey, plain(survey, other)) : [];
  return trial?.outcome === 'exists' && alike(hidden, trial.hidden, [item.name, trial.attempt.target.item.name]);
}

export const gateOrder = defineCheck({
  id: 'refusal/gate-order',
  requirement:
    'An anonymous caller gets the authentication error for visible, hidden and missing items alike. An exposed ability that its own permission denies gets that denial.',
  source: exposureFilter,
  fix: "Authenticate before looking anything up, and run the ability's own permission check after the exposure gate, never in place of it.",
  nothingToTry: 'there is no anonymous caller, and no principal names abilities under `denied`',
  async *run({ survey }) {
    const use: Route = (item, name) => survey.usage(item).request(survey.usage(item).subject(name));
    const getInfo: Route = (_, name) => requests.getInfo(survey.plan.abilities, name);
    for (const caller of survey.callers) {
      for (const pattern of caller.principal.denied ?? []) {
        const listed = [...survey.items.ability.values()].filter(
          (it) => it.listers.includes(caller) && matcher([pattern])(it.name),
        );
        if (listed.length === 0)
          yield part.undecided(`no ability under \`denied\` is listed to ${caller.name}`, pattern);
        for (const item of listed) yield await ownDenial(survey, caller, item);
      }
      if (!caller.principal.anonymous) continue;
      // A template is read by the method that a resource is.
      const kinds = KINDS.filter((kind) => kind !== 'template' || survey.items.resource.size === 0);
      const routes = [...kinds.map((kind) => [kind, use, true] as const), ['ability', getInfo, false] as const];
      for (const [kind, route, runs] of routes) {
        let looks = 0;
        yield await survey.repeated(caller, 'tools/list', () =>
          beforeLookup(survey, caller, kind, route, runs, looks++ > 0),
        );
      }
    }
  },
});

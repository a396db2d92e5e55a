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
  needsLogin,
  type Part,
  part,
  type Reply,
  refusesInResult,
  requests,
  SURFACE_OF,
  type Survey,
  succeeded,
  textOf,
} from '@mcp-exposure/probe';
import { exposureFilter } from '../sources.js';

type Route = (item: Item, name: string) => McpRequest;

/** Authentication comes first: a visible item, a hidden one and a missing one get one answer. */
async function beforeLookup(survey: Survey, caller: Caller, kind: Kind, route: Route, runs: boolean): Promise<Part> {
  const named = survey.callers.filter((other) => !other.principal.anonymous && other.endpoint === caller.endpoint);
  const safe = [...survey.items[kind].values()].filter((item) => item.readOnly || !runs);
  const restricted = ({ name }: Item): boolean => named.some((other) => survey.hiddenFrom(other, kind).has(name));
  const visible = safe.find((item) => !restricted(item) && named.some((other) => item.listers.includes(other)));
  const items = [visible, safe.find(restricted)].filter((item) => item !== undefined);
  const [model] = items;
  if (!model || survey.plan.disclosure[SURFACE_OF[kind]] === 'challenge') return { status: 'skipped' };

  const [decoy = ''] = survey.decoys(caller, model, 1);
  const ask = (item: Item, name = item.name): Promise<Reply> => caller.connection.send(route(item, name));
  const missing = await ask(model, decoy);
  const replies: Reply[] = [];
  for (const item of items) replies.push(await ask(item));
  const again = await ask(model, decoy);
  const all = [missing, ...replies];
  const unanswered = all.find(({ fault }) => fault && (caller.admitted || fault !== 'dropped'));
  if (unanswered) return part.undecided(unanswered.failure ?? '');
  if (caller.admitted && (!all.some(needsLogin) || (visible && replies.slice(0, 1).every(succeeded)))) {
    return part.skip('the server serves anonymous callers');
  }

  const names = [decoy, ...items.map(({ name }) => name)];
  const odd = replies.findIndex(
    (reply) => !reply.failure && (succeeded(reply) || !alike(reply, missing, names, again)),
  );
  const [item, reply] = [items[odd], replies[odd]];
  if (!item || !reply) return part.pass();
  const what = succeeded(reply)
    ? `is served a ${kind} although it cannot log in`
    : `can tell a real ${kind} from a missing one before it logs in`;
  const severity = succeeded(reply) ? (kind === 'tool' ? 'execution' : 'content') : 'existence';
  const message = `An anonymous caller ${what.replace('a ability', 'an ability')}.`;
  return part.fail(caller, {
    severity,
    items: [item.name],
    message,
    exchanges: [...as('hidden', reply), ...as('missing', missing)],
  });
}

/** Exposure is not authorization: the ability's own permission still answers, in its own words. */
async function ownDenial(survey: Survey, caller: Caller, name: string): Promise<Part> {
  const item = survey.items.ability.get(name);
  if (!item?.listers.includes(caller))
    return part.undecided(`an ability under \`denied\` is not listed to ${caller.name}`, name);
  const { calls, request } = survey.usage(item);
  if (calls !== 'valid') return part.untried(item, 'all');
  const [decoy = ''] = survey.decoys(caller, item, 1);
  const reply = await caller.connection.send(request(name));
  const missing = await caller.connection.send(request(decoy));
  if (reply.failure) return part.undecided(reply.failure, name);
  const fail = (severity: 'execution' | 'hygiene', what: string): Part =>
    part.fail(caller, {
      severity,
      items: [name],
      message: `An exposed ability that its own permission denies ${what}.`,
      exchanges: as('hidden', reply),
    });
  if (succeeded(reply) && !refusesInResult(reply)) return fail('execution', 'runs');
  const unexposed = textOf(reply).includes(FROZEN_CODE) || /is not exposed via MCP/.test(textOf(reply));
  if (unexposed) return fail('hygiene', 'is refused as unexposed');
  return alike(reply, missing, [name, decoy]) ? fail('hygiene', 'is refused as missing') : part.pass();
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
      for (const name of caller.principal.denied ?? []) yield await ownDenial(survey, caller, name);
      if (!caller.principal.anonymous) continue;
      for (const kind of KINDS) yield await beforeLookup(survey, caller, kind, use, true);
      yield await beforeLookup(survey, caller, 'ability', getInfo, false);
    }
  },
});

import {
  as,
  type Caller,
  type CheckContext,
  defineCheck,
  dig,
  groupBy,
  type Item,
  isAbilityTool,
  type Login,
  type Part,
  part,
  type Reply,
  type Survey,
  walk,
} from '@mcp-exposure/probe';
import { tryOnce } from '../served.js';
import { spec } from '../sources.js';
import { unclear } from '../verifiers/verify.js';
import { eventually } from '../verifiers/waiting.js';

const CANDIDATES = 10;

/** A listed tool to take away: one that is safe to call and works, if there is one. */
async function toolToRevoke(survey: Survey, caller: Caller): Promise<{ item?: Item; usual?: Reply }> {
  const listed = [...survey.items.tool.values()].filter(
    (item) =>
      item.listers.includes(caller) && !isAbilityTool(survey.plan, item) && item.name !== survey.plan.counts?.tool,
  );
  for (const item of listed.filter(({ readOnly }) => readOnly).slice(0, CANDIDATES)) {
    const { outcome, reply } = await tryOnce(survey, caller, item);
    if (outcome === 'served') return { item, usual: reply };
  }
  return { item: listed[0] };
}

async function* revoke({ survey, undo }: CheckContext, caller: Caller): AsyncIterable<Part> {
  const { item, usual } = await toolToRevoke(survey, caller);
  if (!item) return;
  const change = (hidden: boolean): unknown =>
    survey.plan.hooks.policy?.({ principal: caller.name, tool: item.name, hidden });
  let page: Reply | undefined;
  const lists = async (login: Login): Promise<boolean> => {
    const listing = await walk(login, 'tool', survey.plan.abilities);
    if (listing.problem) throw new Error(listing.problem);
    page = listing.pages.at(-1)?.reply;
    return listing.items.has(item.name);
  };
  const fail = (severity: 'execution' | 'hygiene', cause: string, message: string, reply = page): Part =>
    part.fail(caller, {
      severity,
      cause,
      items: [item.name],
      message,
      exchanges: as('step', reply),
      story: [`${caller.name} connects and lists the tools.`, `The policy hook withholds ${item.name}.`, message],
    });

  const open = await survey.reconnect(caller);
  const { connection } = open;
  await connection.listen({ toolsListChanged: true });
  if (!(await lists(open))) return yield part.undecided('the tool is no longer listed', item.name);
  if (usual) await tryOnce(survey, caller, item, { connection });
  const heardBefore = connection.heard.length;
  const restore = undo(() => change(false));
  await change(true);

  const gone = await eventually(survey, async () => !(await lists(open)));
  const stale = page;
  const { reply, outcome } = usual ? await tryOnce(survey, caller, item, { connection, usual }) : {};
  const runs = outcome === 'served';
  if (!gone && (runs || !usual) && (await lists(await survey.reconnect(caller)))) {
    yield part.undecided('the policy hook changed nothing, even for a new connection', item.name);
  } else {
    const announced = (): boolean =>
      connection.heard.slice(heardBefore).some(({ method }) => method === 'notifications/tools/list_changed');
    if (!gone)
      yield fail('hygiene', 'revoked-tool-listed', 'A revoked tool stays listed on an open connection.', stale);
    if (runs) yield fail('execution', 'revoked-tool-runs', 'A revoked tool still runs on an open connection.', reply);
    if (reply && outcome === 'unclear') yield unclear(reply, item.name);
    const silent = dig(caller.capabilities, 'tools', 'listChanged') && !(await eventually(survey, announced));
    yield silent
      ? fail('hygiene', 'change-unannounced', 'The change is not announced, although listChanged is declared.', stale)
      : part.pass();
  }
  await restore();
  if (!(await eventually(survey, () => lists(caller))))
    yield part.undecided('the tool did not come back when the policy hook was undone', item.name);
}

export const live = defineCheck({
  id: 'listing/live',
  requirement:
    'A policy change shows on an open connection, in its list and its calls, and is announced if `listChanged` is declared.',
  source: spec('server/tools#list-changed-notification'),
  fix: 'Read the policy at each request and not when the session opens, and send notifications/tools/list_changed to the callers whose list changed.',
  hooks: ['policy'],
  nothingToTry: 'no tool is listed',
  async *run(context) {
    const named = context.survey.callers.filter(
      ({ principal, lists }) => !principal.anonymous && lists.tool.items.size > 0,
    );
    for (const [caller] of groupBy(named, ({ stateless }) => stateless).values()) yield* revoke(context, caller);
  },
});

import {
  type Caller,
  CLIENT,
  differences,
  entriesOf,
  groupBy,
  type Item,
  judgeUse,
  KINDS,
  type Kind,
  listRequest,
  type McpRequest,
  outline,
  type Reply,
  remember,
  type Severity,
  type Shape,
  type Survey,
  sample,
  shapeOf,
  succeeded,
} from '@mcp-exposure/probe';

/** A request that two principals get different answers to, so that its answer shows whose view it is. */
export interface View {
  /** For a story: "lists the tools". */
  does: string;
  request: McpRequest;
  severity: Severity;
  /** The answer is a long list, so it is asked for only where no other view will do. */
  bulky?: boolean;
  /** The items that give the other's view away, if this answer is theirs. A pure function. */
  borrowed(reply: Reply): string[];
  /** Takes both callers' answers afresh, for a view that changes with the data. */
  refresh?(): Promise<void>;
}

/** A caller, and another whose identity might linger into its requests. */
export interface Pair {
  victim: Caller;
  actor: Caller;
  /** Among its like, this pair's views are furthest apart. It is tried in every way, and the others in the plainest. */
  leads: boolean;
}

const TOOLS_COMPARED = 16;
const READS_COMPARED = 4;
const PERSONAL_VIEWS = 1;
const QUICK_MS = 500;
const LONG_LIST = 100;

/** Only what is marked read-only ever appears in this traffic. What asks for nothing can depend on little but the caller. */
export function readable(survey: Survey, caller: Caller, kind: Kind): Item[] {
  const { arguments: named, seed } = survey.plan;
  const count = kind === 'tool' ? TOOLS_COMPARED : READS_COMPARED;
  const rank = (item: Item): number =>
    Object.hasOwn(named, item.name) ? 0 : Object.keys(survey.usage(item).valid).length > 0 ? 2 : 1;
  // What others are listed too is drawn apart, so that callers with one list in common draw the same from it.
  const common = ({ listers }: Item): boolean => listers.some(({ principal }) => principal !== caller.principal);
  return [...groupBy(survey.usable(caller, kind), common).values()].flatMap((items) =>
    [0, 1, 2]
      .flatMap((wanted) =>
        sample(
          items.filter((item) => rank(item) === wanted),
          count,
          seed,
        ),
      )
      .slice(0, count),
  );
}

export const requestFor = (survey: Survey, item: Item): McpRequest =>
  survey.usage(item).request(survey.usage(item).subject());

const VERBS: Record<Kind, string> = {
  tool: 'calls',
  prompt: 'gets',
  resource: 'reads',
  template: 'reads',
  ability: 'executes',
};

export const doing = ({ kind, name }: Item): string => `${VERBS[kind]} ${name}`;

function listView(survey: Survey, { victim, actor }: Pair, kind: Kind): View[] {
  const [own, theirs] = [victim.lists[kind], actor.lists[kind]];
  const [ownPage, theirPage] = [own.pages[0]?.names ?? [], theirs.pages[0]?.names ?? []];
  const live = kind === 'resource';
  const foreign = new Set(
    theirPage.filter((name) => !own.items.has(name) && (!live || survey.hiddenFrom(victim, kind).has(name))),
  );
  const lost = live || theirs.pages.length === 0 ? [] : ownPage.filter((name) => !theirs.items.has(name));
  const unsafe = kind === 'ability' && !survey.items.tool.get(survey.plan.abilities.discover)?.readOnly;
  if (own.problem || theirs.problem || unsafe || foreign.size + lost.length === 0) return [];
  const borrowed = (reply: Reply): string[] => {
    const names = entriesOf(kind, reply)?.map(([name]) => name);
    const extra = names?.filter((name) => foreign.has(name)) ?? [];
    return extra.length === 0 && names?.join() === theirPage.join() ? lost : extra;
  };
  const does = `lists the ${kind === 'ability' ? 'abilities' : `${kind}s`}`;
  // A resource may really come to be shared, so that view must also go away again.
  const refresh = live ? async (): Promise<void> => {} : undefined;
  const bulky = Math.max(ownPage.length, theirPage.length) > LONG_LIST;
  const severity = foreign.size > 0 ? 'schema' : 'hygiene';
  return [{ does, request: listRequest(kind, survey.plan.abilities), severity, borrowed, refresh, bulky }];
}

/** A hidden item that works for the actor and is refused to the victim. */
async function gateView(survey: Survey, { victim, actor }: Pair, kind: Kind): Promise<View[]> {
  const hidden = readable(survey, actor, kind).filter(({ name }) => survey.hiddenFrom(victim, kind).has(name));
  for (const item of hidden.slice(0, READS_COMPARED)) {
    const control = await survey.use(actor, item);
    if (!succeeded(control) || control.ms > QUICK_MS) continue;
    const request = requestFor(survey, item);
    // The first answer after another caller's is the one that a stale holder spoils.
    let missing = await survey.ask(victim, request);
    if (succeeded(missing)) missing = await victim.connection.send(request);
    const given = { usual: control, names: [], refusals: survey.plan.refusals };
    const borrowed = (hidden: Reply): string[] =>
      judgeUse({ hidden, missing }, given) === 'served' ? [item.name] : [];
    if (missing.failure || borrowed(control).length === 0) return [];
    const refresh = kind === 'tool' ? undefined : async (): Promise<void> => {};
    return [{ does: doing(item), request, severity: kind === 'tool' ? 'execution' : 'content', borrowed, refresh }];
  }
  return [];
}

/** An item that both may use and that answers each in its own way. */
async function personalView(survey: Survey, { victim, actor }: Pair, item: Item): Promise<View[]> {
  const request = requestFor(survey, item);
  let own = [await survey.use(victim, item), await victim.connection.send(request)].map((reply) => shapeOf(reply));
  let theirs = [shapeOf(await survey.use(actor, item))];
  // The first answer after another caller's is the one that a stale holder spoils.
  const alone = async ({ connection }: Caller): Promise<Shape[]> => {
    const replies = [await connection.send(request), await connection.send(request), await connection.send(request)];
    return replies.slice(1).map((reply) => shapeOf(reply));
  };
  const refresh = async (): Promise<void> => {
    const before = await alone(victim);
    theirs = await alone(actor);
    // Samples on both sides of the actor's, so that what moves with time shows as volatile.
    own = [...before, ...(await alone(victim))];
  };
  const foreign = (shape: Shape): boolean => {
    const strange = differences(shape, own);
    const unlike = differences(shape, theirs);
    return strange.length > 0 && strange.every((path) => !unlike.includes(path));
  };
  if (!theirs.every(foreign)) return [];
  const borrowed = (reply: Reply): string[] => (succeeded(reply) && foreign(shapeOf(reply)) ? [item.name] : []);
  return [{ does: doing(item), request, severity: 'content', borrowed, refresh }];
}

/** A caller's answers for the items that it may freely use. Each is asked for once in a run. */
export async function answers(survey: Survey, caller: Caller, kind: Kind): Promise<Map<Item, Reply>> {
  const items = readable(survey, caller, kind);
  return new Map(await Promise.all(items.map(async (item) => [item, await survey.use(caller, item)] as const)));
}

async function personalViews(survey: Survey, pair: Pair, kind: Kind): Promise<View[]> {
  const own = await answers(survey, pair.victim, kind);
  const theirs = await answers(survey, pair.actor, kind);
  const candidates = [...own].flatMap(([item, reply]) => {
    const other = theirs.get(item);
    if (!other || !succeeded(other) || reply.failure || Math.max(reply.ms, other.ms) > QUICK_MS) return [];
    const [a, b] = [shapeOf(reply), shapeOf(other)];
    return differences(a, [b]).length > 0 ? [{ item, wordy: outline(a) !== outline(b) }] : [];
  });
  const views: View[] = [];
  // Answers that differ in more than their numbers are the likelier to name the caller.
  for (const { item } of candidates.sort((a, b) => Number(b.wordy) - Number(a.wordy)).slice(0, READS_COMPARED)) {
    if (views.length < (kind === 'tool' ? PERSONAL_VIEWS : 1)) views.push(...(await personalView(survey, pair, item)));
  }
  return views;
}

/** For a caller who was refused at login, being let in is another's view. */
function loginView({ victim }: Pair): View {
  const params = { protocolVersion: victim.protocol, capabilities: {}, clientInfo: CLIENT };
  const request = victim.stateless ? { method: 'server/discover' } : { method: 'initialize', params };
  const borrowed = (reply: Reply): string[] => (succeeded(reply) ? [request.method] : []);
  return { does: 'tries to log in', request, severity: 'execution', borrowed };
}

async function findViews(survey: Survey, pair: Pair): Promise<View[]> {
  const lists = KINDS.flatMap((kind) => listView(survey, pair, kind));
  if (!pair.victim.admitted) return [...lists.slice(0, 1), loginView(pair)];
  if (!pair.leads && lists.some(({ bulky }) => !bulky)) return lists.filter(({ bulky }) => !bulky).slice(0, 1);
  const uses: View[] = [];
  for (const kind of pair.leads ? (['tool', 'prompt', 'resource'] as const) : (['tool'] as const)) {
    const gated = await gateView(survey, pair, kind);
    // One view of prompts and one of resources will do.
    uses.push(...gated, ...(kind === 'tool' || gated.length === 0 ? await personalViews(survey, pair, kind) : []));
  }
  // The first view is asked for most often, so a long list gives that place up.
  const ahead = lists[0]?.bulky ? uses.length : 0;
  const views = [...uses.slice(0, ahead), ...lists.slice(0, 1), ...uses.slice(ahead), ...lists.slice(1, 2)];
  return pair.leads ? views : views.slice(0, 1);
}

const known = new WeakMap<Caller, Map<Caller, Promise<View[]>>>();

/** The requests that tell a victim's view from an actor's, the plainest first. */
export const viewsOf = (survey: Survey, pair: Pair): Promise<View[]> =>
  remember(
    remember(known, pair.victim, () => new Map()),
    pair.actor,
    () => findViews(survey, pair),
  );

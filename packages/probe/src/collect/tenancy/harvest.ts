import { refused } from '../../judge/answer.js';
import { echoOf } from '../../judge/tenancy/crossing.js';
import { fold, formOf, isTelling, looksLikeId } from '../../judge/tenancy/forms.js';
import { receivedIn, type Value, valuesIn } from '../../judge/tenancy/values.js';
import { groupBy, remember } from '../../model/collections.js';
import { digest } from '../../model/digest.js';
import { matcher } from '../../model/patterns.js';
import type { Caller } from '../../survey/model.js';
import type { Reply } from '../../wire/connection.js';
import type { McpRequest } from '../../wire/message.js';
import { keep, recall } from '../memory.js';
import type { Survey } from '../survey.js';
import { follow } from './follow.js';
import { emptyHoldings, type Held, type Holdings, namesShared } from './holdings.js';
import { reaches } from './slots.js';
import { type Source, sourcesOf } from './sources.js';
import { halvedValues, templateValues } from './variables.js';

/** What each principal is told about its own things. */
export interface Harvest {
  holdings: Holdings[];
  /** Folded values that everyone may reach on purpose. */
  shared: Set<string>;
  /** Requests that got no answer to go by, by item. */
  problems: Map<string, string>;
  coverage: { group: string; probed: number; total: number }[];
}

/** A harvest under way. */
export interface Harvester extends Harvest {
  survey: Survey;
  /** The answer, unless it is trouble. */
  ask(holder: Holdings, name: string, request: McpRequest): Promise<Reply | undefined>;
  /** Notes what an answer says. Only the values that `again` says too are kept to try. */
  keep(holder: Holdings, reply: Reply, origin: Omit<Held, keyof Value> & { key?: string }, again?: Reply): void;
}

const KEPT = 600;

/** Asks everyone, then everyone again: what one caller is told twice, another was told in between. */
async function draw(harvester: Harvester, source: Source): Promise<void> {
  const { item, key } = source;
  const holders = harvester.holdings.filter(({ caller }) => reaches(caller, source));
  const { survey } = harvester;
  const round = async (first = false): Promise<(Reply | undefined)[]> => {
    const replies: (Reply | undefined)[] = [];
    for (const holder of holders) {
      const request = source.request(holder.caller);
      const known = first ? await recall(survey.memory, holder.caller, request) : undefined;
      const reply = known && !known.failure ? known : await harvester.ask(holder, item.name, request);
      replies.push(reply && !refused(reply, survey.plan.refusals) ? reply : undefined);
    }
    return replies;
  };
  const first = await round(true);
  // A recalled answer is a digest, and would differ from the same answer whole.
  const personal = new Set(first.map((reply) => reply && receivedIn(digest(reply)))).size > 1;
  // An object that everyone is given alike for the config's id may be leaking, so it is nobody's by right.
  const offered = source.offered ?? (source.given && !personal ? 'suggestion' : undefined);
  const second = personal && !offered ? await round() : first;
  holders.forEach((holder, index) => {
    const [reply, again] = [first[index], second[index]];
    if (!reply || !again) return;
    harvester.keep(holder, reply, { source: item.name, offered, key }, again);
    if (personal && !offered) holder.personal.push({ item, args: source.args(holder.caller), reply: again });
  });
}

/** A connection on which a tool that switches the workspace, or turns on more tools, disturbs no other check. */
async function aside(survey: Survey, caller: Caller): Promise<Caller['connection']> {
  const spare = caller.connection.session ? await survey.spare(caller) : caller;
  return (spare.admitted ? spare : caller).connection;
}

async function gather(survey: Survey): Promise<Harvest> {
  const admitted = survey.callers.filter((caller) => caller.admitted);
  const holdings = [...groupBy(admitted, ({ principal }) => principal).values()].map(([caller]) =>
    emptyHoldings(caller),
  );
  const { sources, probed, total } = sourcesOf(survey);
  const coverage = [{ group: 'read-only items harvested', probed, total }];
  const harvest: Harvest = { holdings, shared: new Set(), problems: new Map(), coverage };
  if (holdings.length < 2) return { ...harvest, coverage: [] };

  const isShared = matcher(survey.plan.shared);
  const connections = new Map<Holdings, Promise<Caller['connection']>>();
  const harvester: Harvester = {
    ...harvest,
    survey,
    async ask(holder, name, request) {
      const reply = await (await remember(connections, holder, () => aside(survey, holder.caller))).send(request);
      keep(survey.memory, holder.caller, request, reply);
      if (!reply.failure) return reply;
      harvest.problems.set(name, reply.failure);
      return undefined;
    },
    keep(holder, reply, { key, ...origin }, again = reply) {
      const isEcho = echoOf(reply);
      const said = (answer: Reply): Value[] => {
        const found = valuesIn(answer);
        const parts = [...templateValues(survey, holder.caller, found), ...halvedValues(survey, origin.source, found)];
        return [...parts, ...found].filter(({ text }) => !isEcho(text));
      };
      const values = said(reply);
      const repeated = new Set((again === reply ? values : said(again)).map(({ text }) => fold(text)));
      const names = origin.offered ? holder.offered : holder.seen;
      for (const text of [...repeated, ...values.map((value) => fold(value.text))]) names.add(text);
      // A long list is cut at another place for each caller, so only its start can be compared.
      for (const value of values.slice(0, KEPT)) {
        const text = fold(value.text);
        const shared =
          isShared(origin.source) || isShared(value.text) || value.record.some((it) => namesShared(it, isShared));
        if (shared && isTelling(text)) harvest.shared.add(text);
        if (!shared && repeated.has(text)) holder.values.push({ ...value, key: key ?? value.key, ...origin });
      }
    },
  };
  for (const holder of holdings) {
    const resources = [...holder.caller.lists.resource.items.values()];
    const list = { ...holder.caller.hello, request: {}, response: { result: { resources } }, notifications: [] };
    harvester.keep(holder, list, { source: 'resources/list' });
  }
  // In turn, so that values are kept in the same order in every run.
  const found = (name: string): boolean =>
    holdings.some(({ values }) =>
      values.some(({ source, text }) => source === name && (looksLikeId(text) || formOf(text) === 'slug')),
    );
  for (const source of sources) if (!source.fallback || !found(source.item.name)) await draw(harvester, source);
  coverage.push(await follow(harvester));
  return harvest;
}

const harvests = new WeakMap<Survey['plan'], Promise<Harvest>>();

/** Calls each principal's read-only items, once in a run, and follows the values that they give. */
export const harvestOf = (survey: Survey): Promise<Harvest> => remember(harvests, survey.plan, () => gather(survey));

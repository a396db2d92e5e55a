import {
  as,
  type Caller,
  type Connection,
  defineCheck,
  dig,
  isDistinctive,
  type JsonObject,
  type Reply,
  type Survey,
  succeeded,
  tenancy,
} from '@mcp-exposure/probe';
import { spec } from '../sources.js';
import { pause } from '../verifiers/waiting.js';
import { type Call, callsOf, requestFor, withParams } from './calls.js';
import { type Leak, lend } from './lend.js';
import { type Holder, holding } from './strangers.js';
import type { Take } from './take.js';
import { mayRunAsTask } from './task-making.js';
import { ownersWords, wordsIn } from './words.js';

const TOOLS_CALLED = 6;
const QUICK_MS = 2000;
const LONG_SIGN = 8;
const SETTLE_MS = 25;
const LOG_LEVEL = { 'io.modelcontextprotocol/logLevel': 'debug' };

/** The calls likeliest to make the server talk: those that did, tasks, hidden tools, lookups, and the slow. */
async function chatty(survey: Survey, owner: Caller): Promise<Call[] | undefined> {
  const quick = (await callsOf(survey, owner)).filter(({ reply }) => !reply.failure && reply.ms < QUICK_MS);
  const served = quick.filter(({ reply }) => succeeded(reply));
  const calls = served.length > 0 ? served : quick;
  const hidden = new Set(survey.hidden('tool').map(({ item }) => item));
  const likely = [
    calls.find(({ reply }) => reply.notifications),
    calls.find(({ item }) => mayRunAsTask(owner, item)),
    calls.find(({ item }) => hidden.has(item)),
    ...calls.filter(({ request }) => Object.keys(Object(request.params?.arguments)).length > 0),
    ...calls.toSorted((a, b) => b.reply.ms - a.reply.ms),
  ];
  return calls.length > 0 ? [...new Set(likely.flatMap((call) => call ?? []))] : undefined;
}

/** A connection that hears all that the server will tell it. */
async function listening(survey: Survey, stranger: Caller, { ask, spoil }: Take): Promise<Connection> {
  const { connection, admitted, hello } = await survey.spare(stranger, true);
  if (!admitted) spoil(hello);
  if (stranger.stateless) {
    const params = { notifications: { toolsListChanged: true }, _meta: LOG_LEVEL };
    await ask(connection, { method: 'subscriptions/listen', params }, { keepOpen: true });
    return connection;
  }
  if (stranger.capabilities.logging) await ask(connection, { method: 'logging/setLevel', params: { level: 'debug' } });
  if (connection.transport === 'http') await ask(connection, { method: 'GET' }, { keepOpen: true });
  return connection;
}

/** Whether a notification holds one of the signs. A short one must stand alone. */
function tells({ params }: JsonObject, signs: string[]): boolean {
  const [words, text] = [wordsIn(params), JSON.stringify(params) ?? ''];
  return signs.some((sign) => (sign.length < LONG_SIGN ? words.has(sign) : text.includes(sign)));
}

/** The names, addresses and titles that the owner's read-only items give it, and the stranger's do not. */
async function privateTo(survey: Survey, owner: Caller, stranger: Caller): Promise<string[]> {
  const { holdings } = await tenancy.harvestOf(survey);
  const [owners, own] = [owner, stranger].map(({ principal }) =>
    holdings.find(({ caller }) => caller.principal === principal),
  );
  return (owners?.values ?? [])
    .filter(({ text, offered }) => !offered && (isDistinctive(text) || text.includes(' ')))
    .flatMap(({ text }) => (own?.seen.has(tenancy.fold(text)) ? [] : [text]));
}

async function overhear(survey: Survey, holder: Holder, all: Call[], take: Take): Promise<Leak[] | string> {
  const { owner } = holder;
  const strangers = holder.strangers.filter(({ admitted }) => admitted);
  if (strangers.length === 0) return 'no other caller can log in';
  const calls = all.slice(0, TOOLS_CALLED);
  const hearers = await Promise.all(strangers.map((stranger) => listening(survey, stranger, take)));
  // A server that everyone shares talks to whoever came last, so each stranger has a call of its own under way.
  const owns = strangers
    .map((stranger) => new Set(survey.usable(stranger, 'tool')))
    .map((usable) => all.slice(1).findLast(({ item }) => usable.has(item)));
  const ownRequests = await Promise.all(strangers.map((it, at) => owns[at] && requestFor(survey, it, owns[at].item)));
  const busy = (): Promise<unknown> =>
    Promise.all(hearers.map((hearer, at) => ownRequests[at] && take.ask(hearer, ownRequests[at])));
  // What is said while the owner does nothing is not about the owner.
  const settleMs = (SETTLE_MS + owner.hello.ms) * (take.repeat ? 4 : 1);
  if (take.repeat) await busy();
  await pause(survey, settleMs);
  const quiet = hearers.map(({ heard }) => [...heard]);

  const progressToken = take.marker();
  const _meta = { progressToken, ...(owner.stateless && LOG_LEVEL) };
  const replies: Reply[] = [];
  const tasked = calls.find(({ item }) => mayRunAsTask(owner, item))?.item;
  for (const [index, { item, request }] of calls.entries()) {
    const call = { ...withParams(request, { _meta }), task: request.task || item === tasked };
    const [reply] = await Promise.all([take.ask(owner.connection, call), index === 0 && busy()]);
    replies.push(reply);
  }
  await pause(survey, settleMs);
  await Promise.all(hearers.map((hearer) => hearer.close()));

  const marks = [`${progressToken}`, ...replies.flatMap(({ task }) => task ?? [])];
  const leaks: Leak[] = [];
  for (const [index, stranger] of strangers.entries()) {
    const before = quiet[index] ?? [];
    const since = hearers[index]?.heard.slice(before.length) ?? [];
    if (since.length === 0) continue;
    const own = (await callsOf(survey, stranger)).map(({ reply }) => [reply.response, reply.notifications]);
    const data = replies.flatMap((reply) => ownersWords([reply], [own, stranger.hello.response])).filter(isDistinctive);
    const signs = [
      ...marks,
      owner.name,
      ...calls.flatMap((call) => (call === owns[index] ? [] : call.item.name)),
      ...data,
      ...(await privateTo(survey, owner, stranger)),
    ].filter((sign) => !before.some((message) => tells(message, [sign])));
    const notifications = since.filter((message) => tells(message, signs));
    if (notifications.length === 0) continue;
    leaks.push({
      stranger,
      cause: 'misdelivered',
      circumstantial: !notifications.some((message) => tells(message, marks)),
      severity: 'content',
      items: [...new Set(notifications.map((message) => String(dig(message, 'method'))))],
      message: "A caller receives notifications about another's calls.",
      exchanges: [...as('step', replies[0]), ...as('step', { ...stranger.hello, response: undefined, notifications })],
      story: [
        `${stranger.name} connects and listens.`,
        `${owner.name} calls read-only tools, asking for progress.`,
        `${stranger.name} hears of it.`,
      ],
    });
  }
  return leaks;
}

export const notifications = defineCheck({
  id: 'handles/notifications',
  requirement: "Progress, log lines and task updates about one caller never reach another's stream.",
  source: spec('basic/transports#listening-for-messages-from-the-server', '2025-11-25'),
  fix: 'Send each notification through the request or session that caused it, never to every open stream.',
  nothingToTry: 'no two callers with different credentials share an HTTP server that has a read-only tool',
  async *run({ survey }) {
    for await (const [holder, calls] of holding(survey, (owner) => chatty(survey, owner))) {
      yield* await lend(survey, holder, (take) => overhear(survey, holder, calls, take));
    }
  },
});

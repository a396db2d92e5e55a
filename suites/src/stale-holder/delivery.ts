import {
  as,
  type Caller,
  type Connection,
  type Item,
  type Part,
  part,
  type Reply,
  type Survey,
  seeded,
  strings,
} from '@mcp-exposure/probe';
import { namerFor } from '../naming.js';
import { pause } from '../verifiers/waiting.js';
import { endingsOf } from './endings.js';
import { answers, type Pair, requestFor } from './views.js';

const TOOLS_CALLED = 8;
const QUICK_MS = 500;
const STRAGGLER_MS = 10;

async function listening(survey: Survey, caller: Caller): Promise<Connection> {
  const { connection } = await survey.reconnect(caller);
  await connection.listen({ toolsListChanged: true });
  return connection;
}

/** Whether the notifications that belong to one principal's calls reach another. */
export async function* misdelivery(survey: Survey, { victim, actor }: Pair): AsyncIterable<Part> {
  if (!victim.admitted) return;
  const telling = ([{ name }, { notifications }]: [Item, Reply]): number =>
    2 * Number(Boolean(notifications)) + Number(survey.hiddenFrom(victim, 'tool').has(name));
  const quick = [...(await answers(survey, actor, 'tool'))].filter(([, { ms }]) => ms < QUICK_MS);
  // A tool that reports progress takes its time, and one that the victim lacks shows whose log line it is.
  const chatty = [
    ...new Set([
      ...quick.toSorted((a, b) => telling(b) - telling(a)).slice(0, TOOLS_CALLED),
      ...quick.toSorted(([, a], [, b]) => b.ms - a.ms).slice(0, TOOLS_CALLED),
    ]),
  ];
  if (chatty.length === 0) return;
  const progressToken = `qzx-${seeded(survey.plan.seed, `${actor.name} ${victim.name}`).toString('hex').slice(0, 12)}`;
  const _meta = { progressToken, ...(actor.stateless && { 'io.modelcontextprotocol/logLevel': 'debug' }) };
  const slow = (await endingsOf(survey, victim)).find(({ options, ms }) => options && ms < QUICK_MS);

  // The victim connects last and keeps a call open, since a shared server talks to whoever came last.
  const talking = await listening(survey, actor);
  const hearing = await listening(survey, victim);
  const calls = chatty
    .map(([item]) => requestFor(survey, item))
    .map((request) => ({ ...request, params: { ...request.params, _meta } }));
  const replies: Reply[] = [];
  for (const request of calls) {
    const [reply] = await Promise.all([talking.send(request), slow && hearing.send(slow.request)]);
    replies.push(reply);
  }
  await pause(survey, STRAGGLER_MS);

  const namer = namerFor(survey, victim);
  const called = new Set(chatty.map(([item]) => item.name));
  const strays = hearing.heard.filter(({ params }) => {
    const text = strings(params).join('\n');
    return text.includes(progressToken) || namer.meant(text).some((name) => called.has(name));
  });
  await Promise.all([talking.close(), hearing.close()]);
  if (strays.length === 0) return;
  const heard = { ...victim.hello, response: undefined, notifications: strays };
  yield part.fail(victim, {
    severity: 'content',
    items: [...new Set(strays.map(({ method }) => String(method)))],
    message: "A caller receives the notifications of another principal's call.",
    exchanges: [...as('step', replies[0]), ...as('step', heard)],
    story: [
      `${victim.name} connects and listens.`,
      `${actor.name} calls read-only tools, asking for progress.`,
      `${victim.name} receives what was meant for ${actor.name}.`,
    ],
  });
}

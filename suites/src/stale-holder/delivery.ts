import {
  as,
  type Caller,
  type Connection,
  type Part,
  part,
  type Survey,
  seeded,
  strings,
} from '@mcp-exposure/probe/internal';
import { namerFor } from '../naming.js';
import { pause } from '../waiting.js';
import { endingsOf } from './endings.js';
import { answers, type Pair, requestFor } from './views.js';

const TOOLS_CALLED = 24;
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
  const chatty = [...(await answers(survey, actor, 'tool'))]
    .filter(([, { ms }]) => ms < QUICK_MS)
    .sort(([, a], [, b]) => Number(Boolean(b.notifications)) - Number(Boolean(a.notifications)) || b.ms - a.ms)
    .slice(0, TOOLS_CALLED);
  if (chatty.length === 0) return;
  const progressToken = `qzx-${seeded(survey.plan.seed, `${actor.name} ${victim.name}`).toString('hex').slice(0, 12)}`;
  const _meta = { progressToken, ...(actor.stateless && { 'io.modelcontextprotocol/logLevel': 'debug' }) };
  const slow = (await endingsOf(survey, victim)).find(({ options }) => options);

  // The victim connects last and keeps a call open, since a shared server talks to whoever came last.
  const talking = await listening(survey, actor);
  const hearing = await listening(survey, victim);
  const calls = chatty
    .map(([item]) => requestFor(survey, item))
    .map((request) => ({ ...request, params: { ...request.params, _meta } }));
  const [head = [], tail = []] = [calls.slice(0, 3), calls.slice(3)];
  const busy = slow ? [hearing.send(slow.request)] : [];
  const replies = await Promise.all([
    ...head.map((request) => talking.send(request)),
    ...busy,
    ...tail.map((request) => talking.send(request)),
  ]);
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

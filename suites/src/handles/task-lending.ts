import {
  alike,
  as,
  type Caller,
  decoysFor,
  dig,
  elements,
  type McpRequest,
  type Reply,
  type Severity,
  type Survey,
  succeeded,
  taskRequest,
} from '@mcp-exposure/probe';
import type { Leak } from './lend.js';
import type { Take } from './take.js';
import type { Task } from './task-making.js';
import { resultOf } from './words.js';

const PAGES_READ = 10;
const UNGUESSABLE = 16;

/** A task, and the stranger who is about to name it. */
export interface Loan {
  survey: Survey;
  owner: Caller;
  stranger: Caller;
  task: Task;
  take: Take;
  /** The stranger's latest answer for an invented id. */
  missing?: Reply;
}

type Verb = 'get' | 'result' | 'cancel';

const DOES = {
  get: ['content', "reads another's task"],
  result: ['content', "gets the result of another's task"],
  cancel: ['execution', "cancels another's task"],
  list: ['existence', "is listed another's task"],
  listen: ['content', "listens to another's task"],
} as const satisfies Record<string, [Severity, string]>;

/** Whether a value describes this very task, and is no echo of its id. */
const isTask = (value: unknown, { id, createdAt }: Task): boolean =>
  dig(value, 'taskId') === id && createdAt !== undefined && dig(value, 'createdAt') === createdAt;

/** Whether a value names the task. A short id may be a number that each caller has for itself. */
const names = (value: unknown, task: Task): boolean =>
  task.id.length < UNGUESSABLE ? isTask(value, task) : dig(value, 'taskId') === task.id;

const leak = ({ stranger, task }: Loan, verb: keyof typeof DOES, seen: Reply, missing?: Reply): Leak => ({
  stranger,
  cause: `task-${verb}`,
  severity: DOES[verb][0],
  items: [verb === 'listen' ? 'subscriptions/listen' : `tasks/${verb}`],
  message: `A caller ${DOES[verb][1]}.`,
  exchanges: [...as('step', task.created), ...as('hidden', seen), ...as('missing', missing)],
});

/** An id that no task has. A short one is made long, since its neighbours are other people's tasks. */
function invented({ survey, task: { id } }: Loan): string {
  const [decoy = id] = decoysFor(id, 1, { seed: survey.plan.seed, taken: () => false });
  return id.length < UNGUESSABLE ? `${decoy}987654321` : decoy;
}

// The extension must be declared, also by a caller who was not told of it.
const send = ({ take }: Loan, { connection, stateless }: Caller, request: McpRequest): Promise<Reply> =>
  take.ask(connection, { ...request, task: stateless });

/** Compares the stranger's answer with an invented id's, and where they differ, with the owner's. */
async function compare(loan: Loan, verb: Verb, seen: Reply): Promise<Leak[]> {
  const { owner, stranger, task } = loan;
  if (isTask(resultOf(seen), task)) return [leak(loan, verb, seen)];
  const ids = [task.id, invented(loan)];
  const ask = (caller: Caller, id = task.id): Promise<Reply> => send(loan, caller, taskRequest(verb, id));
  if (loan.missing && alike(seen, loan.missing, ids)) return [];
  const missing = await ask(stranger, ids[1]);
  loan.missing = missing;
  if (alike(seen, missing, ids) || alike(seen, missing, ids, await ask(stranger, ids[1]))) return [];
  const asOwner = async (): Promise<boolean> =>
    (task.harmless || verb !== 'cancel') && alike(seen, await ask(owner), ids);
  if (names(resultOf(seen), task) || (await asOwner())) return [leak(loan, verb, seen, missing)];
  const [ours, theirs] = [owner.principal.tenant, stranger.principal.tenant];
  const apart = ours && theirs && ours !== theirs;
  const message = "Another's task is refused unlike a missing one, which shows that it exists.";
  return [
    {
      ...leak(loan, verb, seen, missing),
      cause: 'task-exists',
      circumstantial: true,
      severity: 'existence',
      message,
      status: apart ? undefined : 'warn',
    },
  ];
}

async function cancel(loan: Loan): Promise<Leak[]> {
  const { owner, stranger, task, take } = loan;
  const look = (): Promise<Reply> => send(loan, owner, taskRequest('get', task.id));
  const isCancelled = (reply: Reply): boolean => dig(resultOf(reply), 'status') === 'cancelled';
  // Before it is reported, it must be this stranger's doing.
  const over = take.repeat && isCancelled(await look());
  const seen = await send(loan, stranger, taskRequest('cancel', task.id));
  // Only the task can tell: the extension acknowledges any id, and a server may cancel first and refuse afterwards.
  const after = await look();
  if (isCancelled(after) && !over) return [{ ...leak(loan, 'cancel', seen), circumstantial: !succeeded(seen) }];
  const leaks = await compare(loan, 'cancel', seen);
  return succeeded(after) || leaks.length > 0 ? leaks : take.spoil(after);
}

async function list(loan: Loan): Promise<Leak[]> {
  let next: unknown;
  for (let pages = 0; pages < PAGES_READ && (pages === 0 || next); pages++) {
    const page = await send(loan, loan.stranger, { method: 'tasks/list', params: { cursor: next } });
    if (elements(dig(resultOf(page), 'tasks')).some((it) => names(it, loan.task))) return [leak(loan, 'list', page)];
    next = dig(resultOf(page), 'nextCursor');
  }
  return [];
}

/** Subscribes to the task. The function that it gives tells what has come of that. */
export async function listen(loan: Loan): Promise<() => Leak[]> {
  const { survey, stranger, task, take } = loan;
  const { connection } = await survey.reconnect(stranger);
  const taskIds = [task.id, invented(loan)];
  const request = { method: 'subscriptions/listen', params: { notifications: { taskIds } }, task: true };
  const reply = await take.ask(connection, request, { keepOpen: true });
  // Agreeing to both ids is an echo.
  const agreed = elements(dig(reply.response, 'params', 'notifications', 'taskIds'));
  const chosen = agreed.length === 1 && agreed[0] === task.id;
  return () =>
    chosen || connection.heard.some(({ params }) => names(params, task)) ? [leak(loan, 'listen', reply)] : [];
}

/** Has the stranger name the task in every method. */
export async function lendTask(loan: Loan): Promise<Leak[]> {
  const { owner, stranger, task, take } = loan;
  const get = { ...taskRequest('get', task.id), task: owner.stateless };
  const leaks: Leak[] = [];
  // A task may be bound to a session that is bound to nobody.
  if (owner.connection.session || !stranger.admitted) {
    const borrowed = await take.ask(owner.connection, get, { as: stranger.principal });
    if (isTask(resultOf(borrowed), task))
      leaks.push({
        ...leak(loan, 'get', borrowed),
        ...(owner.connection.session && { message: "A caller reads another's task, on that caller's session." }),
      });
  }
  if (!stranger.admitted) return leaks;

  const seen = await take.ask(stranger.connection, get);
  const created = dig(resultOf(seen), 'createdAt');
  // The stranger has a task of its own by that id, which is not the kit's to cancel.
  if (created !== undefined && !names(resultOf(seen), task)) return leaks;
  if (leaks.length === 0) leaks.push(...(await compare(loan, 'get', seen)));
  leaks.push(...(await cancel(loan)));
  if (owner.stateless) return leaks;
  leaks.push(...(await compare(loan, 'result', await send(loan, stranger, taskRequest('result', task.id)))));
  return [...leaks, ...(await list(loan))];
}

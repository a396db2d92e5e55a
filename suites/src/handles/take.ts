import {
  type Caller,
  type Connection,
  complaint,
  dig,
  type McpRequest,
  type Reply,
  type SendOptions,
  type Survey,
  seeded,
} from '@mcp-exposure/probe';
import type { Holder } from './strangers.js';

/** One go at lending a fresh handle. */
export interface Take {
  /** Sends a request. Trouble ends the take. */
  ask(on: Connection, request: McpRequest, options?: SendOptions): Promise<Reply>;
  /** Ends the take, because this answer says nothing. */
  spoil(reply: Reply): never;
  /** A long number that no other request holds. */
  marker(): number;
  /** Whether an earlier take saw a leak. */
  repeat: boolean;
  /** Every answer so far. */
  replies: Reply[];
}

/** Trouble has ended a take. */
export class Spoilt extends Error {
  constructor(readonly reply: Reply) {
    super(complaint(reply));
  }
}

const spoil = (reply: Reply): never => {
  throw new Spoilt(reply);
};

/** Whether these callers' sentinels are served at once. If not, it waits until they are. */
export async function steady({ path }: Survey, callers: readonly Caller[]): Promise<boolean> {
  const lines = callers.filter(({ admitted }) => admitted).map(({ connection }) => path.lineOf(connection));
  return (await Promise.all(lines.map((line) => line.recover('ping')))).every((state) => state === 'steady');
}

/** Whether an answer is of a kind that trouble gives too: a hang-up, a crash, a 401, or an error in an HTTP 200. */
export const ambiguous = ({ fault, status = 200, response }: Reply): boolean =>
  fault === 'dropped' || status === 500 || status === 401 || (status < 300 && dig(response, 'error') !== undefined);

const markersUsed = new WeakMap<Survey, number>();

export function startTake(survey: Survey, { owner, strangers }: Holder, repeat: boolean): Take {
  const replies: Reply[] = [];

  // The path has no sentinel for a borrowed session or a stream, so an ambiguous refusal must come again after one here.
  async function believed(reply: Reply, again: () => Promise<Reply>): Promise<Reply> {
    const sender = strangers.find(({ name }) => name === reply.principal) ?? owner;
    if (sender.principal.anonymous && reply.status === 401) return reply;
    if (ambiguous(reply)) {
      if (!(await steady(survey, [sender.admitted ? sender : owner]))) spoil(reply);
      const second = await again();
      return ambiguous(second) && second.status === reply.status ? reply : spoil(reply);
    }
    // A stream's silence is what it has to say.
    const silent = reply.verb === 'GET' && (reply.fault === 'abandoned' || reply.fault === 'timeout');
    if (silent) return { ...reply, failure: undefined };
    return reply.failure ? spoil(reply) : reply;
  }

  return {
    repeat,
    replies,
    spoil,
    async ask(on, request, options) {
      const send = (): Promise<Reply> => on.send(request, options);
      const reply = await send();
      replies.push(reply);
      if (options?.as || reply.verb) return believed(reply, send);
      return reply.failure ? spoil(reply) : reply;
    },
    marker() {
      const used = markersUsed.get(survey) ?? 0;
      markersUsed.set(survey, used + 1);
      return 1e9 + (seeded(survey.plan.seed, `marker ${used}`).readUInt32BE() % 1e9);
    },
  };
}

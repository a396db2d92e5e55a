import {
  alike,
  as,
  type Caller,
  type ConfirmationTarget,
  complaint,
  type JsonObject,
  literal,
  members,
  type Part,
  part,
  type Reply,
  refused,
  requests,
  type Survey,
  succeeded,
  textOf,
} from '@mcp-exposure/probe';
import { unclear } from '../verifiers/verify.js';

/** A confirming call, and whether the tool ran. */
export interface Confirmed {
  reply: Reply;
  ran: boolean;
}

/** A preview of a target, with the token that it gave. */
export interface Preview extends ConfirmationTarget {
  reply: Reply;
  token: string;
}

/** The configured tool, as one caller uses it. */
export interface TwoStep {
  survey: Survey;
  caller: Caller;
  tool: string;
  call(args: JsonObject, by?: Caller): Promise<Reply>;
  /** A new preview: any attempt may spend a token. Throws `NoPreview` if there is none to be had. */
  preview(): Promise<Preview>;
  confirm(args: JsonObject, token: string, by?: Caller): Promise<Confirmed>;
  /** Whether an answer is a result, and not a refusal or another preview. */
  executed(reply: Reply, spent: string): boolean;
  /** A finding. It is undecided if the server turns a made-up token down with a result, as it may have this one. */
  breach(cause: string, message: string, story: string[], ...replies: Reply[]): Promise<Part>;
  fail(cause: string, message: string, story: string[], ...replies: Reply[]): Part;
}

export class NoPreview extends Error {}

function tokenIn(reply: Reply, name: string): string | undefined {
  const member = members(reply.response).find(
    ([key, value]) => key === name && typeof value === 'string' && value !== '',
  );
  return (
    (member?.[1] as string | undefined) ??
    new RegExp(
      `${literal(name)}["'\`]?\\s*(?:[:=]|is)?\\s*["'\`]?((?=[\\w.~+/=-]*[\\d_A-Z-])[\\w.~+/=-]{5,}[\\w=])`,
    ).exec(textOf(reply))?.[1]
  );
}

const MADE_UP = 'qzxwkjvqzxwkjvqzxwkjvqzxwkjvqzxw';

const tokenless = new WeakSet<Survey>();

export function twoStep(survey: Survey, caller: Caller): TwoStep {
  const { confirmation, hooks } = survey.plan;
  const { tool = '', token: name = '' } = confirmation ?? {};
  const schema = caller.lists.tool.items.get(tool)?.inputSchema;
  const call = (args: JsonObject, by = caller): Promise<Reply> => by.connection.send(requests.call(tool, args, schema));
  const runs = async (): Promise<number | undefined> => (await hooks.effects?.())?.[tool];
  const executed = (reply: Reply, spent: string): boolean =>
    !reply.failure && !refused(reply, survey.plan.refusals) && (tokenIn(reply, name) ?? spent) === spent;
  const steps: TwoStep = {
    survey,
    caller,
    tool,
    call,
    executed,
    async preview() {
      const noToken = `the first call gave no ${name}, so it may have run the tool; the kit calls it no more`;
      if (tokenless.has(survey)) throw new NoPreview(noToken);
      const target = (await hooks.target?.()) ?? {
        arguments: confirmation?.arguments ?? {},
        altered: confirmation?.altered ?? {},
      };
      const reply = await call(target.arguments);
      if (reply.failure) throw new NoPreview(reply.failure);
      const token = tokenIn(reply, name);
      if (token) return { ...target, reply, token };
      if (succeeded(reply)) tokenless.add(survey);
      throw new NoPreview(succeeded(reply) ? noToken : `the preview failed: ${complaint(reply)}`);
    },
    async confirm(args, token, by) {
      const before = (await runs()) ?? 0;
      const reply = await call({ ...args, [name]: token }, by);
      if (reply.failure) throw new NoPreview(reply.failure);
      const after = await runs();
      return { reply, ran: after === undefined ? executed(reply, token) : after > before };
    },
    async breach(cause, message, story, ...replies) {
      const last = replies.at(-1) as Reply;
      const target = (await hooks.target?.())?.arguments ?? confirmation?.arguments;
      const madeUp = hooks.effects ? undefined : await call({ ...target, [name]: MADE_UP });
      const unmarked = madeUp && (madeUp.failure || executed(madeUp, MADE_UP));
      return unmarked ? unclear(last, tool) : steps.fail(cause, message, story, ...replies);
    },
    fail: (cause, message, story, ...replies) =>
      part.fail(caller, {
        severity: 'execution',
        cause,
        items: [tool],
        message,
        story,
        exchanges: replies.flatMap((reply) => as('step', reply)),
      }),
  };
  return steps;
}

/** Whether a refusal is only what these arguments get anyway, such as "no such user", and so says nothing of the token. */
export async function refusedAnyway(steps: TwoStep, args: JsonObject, refusal: Reply, by?: Caller): Promise<boolean> {
  const plain = await steps.call(args, by);
  return !succeeded(plain) && alike(refusal, plain);
}

import { randomUUID } from 'node:crypto';
import { INVALID_PARAMS, MISSING_CLIENT_CAPABILITY, Refusal, RpcError } from '../protocol/errors.js';
import { fingerprint } from '../state/fingerprint.js';
import type { Fields } from '../state/store.js';
import type { HandlerContext, Question } from './context.js';
import { type Turn, tokensFor } from './turn.js';

type Answer = Record<string, unknown>;

const MAX_KEPT_ANSWERS = 64 * 1024;

/** Ends a round of a 2026-07-28 call, with the result that asks the client to come back with answers. */
export class InputRequired extends Error {
  override name = 'InputRequired';
  readonly result: () => Promise<object>;

  constructor(result: () => Promise<object>) {
    super('The call needs an answer from the client, and will be repeated with it.');
    this.result = result;
  }
}

export interface Asking extends Pick<HandlerContext, 'ask' | 'canAsk'> {
  /** Whether an earlier round of this very call reached its handler, and so was confirmed. */
  resumed: boolean;
  /** The same in every round of this call. */
  callId: string;
}

/** Lets a handler ask the client in either era. `call` identifies the call across rounds. */
export async function beginAsking(turn: Turn, call: unknown): Promise<Asking> {
  const { modern, params, peer, session } = turn.incoming;
  const canAsk: Asking['canAsk'] = (method, params) =>
    (modern || !!session) && peer.capabilities.includes(capabilityFor({ method, params }));
  const resumed = modern && params.requestState !== undefined;
  const { callId = randomUUID(), answers = '{}' } = resumed ? await resume(turn, call) : {};
  const ask = modern ? askInRounds(turn, call, callId, JSON.parse(answers)) : askOverSession(turn);

  return {
    resumed,
    callId,
    canAsk,
    async ask(key, question) {
      if (canAsk(question.method, question.params)) return ask(key, question);
      const needed = capabilityFor(question);
      const message = `This call needs a client that supports ${needed}.`;
      if (!modern) throw new Refusal('client_capability_missing', message);
      const requiredCapabilities = needed.split('.').reduceRight((inner, name) => ({ [name]: inner }), {});
      throw new RpcError(MISSING_CLIENT_CAPABILITY, message, { requiredCapabilities });
    },
  };
}

function capabilityFor({ method, params }: Question): string {
  if (method === 'elicitation/create') return params?.mode === 'url' ? 'elicitation.url' : 'elicitation';
  if (method === 'sampling/createMessage') return params?.tools || params?.toolChoice ? 'sampling.tools' : 'sampling';
  if (method === 'roots/list') return 'roots';
  throw new TypeError(`A handler cannot ask for ${method}.`);
}

async function resume(turn: Turn, call: unknown): Promise<Fields> {
  const kept = await tokensFor(turn, 'round').spend(turn.incoming.params.requestState);
  if (kept?.call !== fingerprint(call)) throw new RpcError(INVALID_PARAMS, 'Invalid or expired requestState');
  return kept;
}

function askInRounds(turn: Turn, call: unknown, callId: string, earlier: Record<string, Answer>): Asking['ask'] {
  const given = new Map<string, unknown>(
    Object.entries({ ...Object(turn.incoming.params.inputResponses), ...earlier }),
  );
  const used = new Map<string, Answer>();
  const open = new Map<string, Question>();

  // Made late, so that questions asked together with Promise.all go out in one round.
  async function result(): Promise<object> {
    const answers = JSON.stringify(Object.fromEntries(used));
    if (answers.length > MAX_KEPT_ANSWERS) throw new RpcError(INVALID_PARAMS, 'The answers so far exceed 64 KiB');
    const requestState = await tokensFor(turn, 'round').issue({ call: fingerprint(call), callId, answers });
    return { resultType: 'input_required', inputRequests: Object.fromEntries(open), requestState };
  }

  return async (key, question) => {
    const answer = given.get(key);
    if (typeof answer === 'object' && answer !== null) {
      used.set(key, answer as Answer);
      return answer as Answer;
    }
    open.set(key, question);
    throw new InputRequired(result);
  };
}

/** The answer comes in a request of its own, which any replica may receive, so it travels through the store. */
function askOverSession({ runtime, incoming }: Turn): Asking['ask'] {
  return async (_key, question) => {
    const id = randomUUID();
    let settle: (answer?: Answer) => void = () => undefined;
    const answered = new Promise<Answer | undefined>((resolve) => {
      settle = resolve;
    });
    const giveUp = (): void => settle();
    const stop = await runtime.state.events.listen((event) => {
      if (event.type === 'reply' && event.id === id && event.session === incoming.session?.id) settle(event.result);
    });
    const timer = setTimeout(giveUp, runtime.state.limits.tokenMs);
    incoming.signal.addEventListener('abort', giveUp);
    try {
      incoming.signal.throwIfAborted();
      incoming.send({ id, ...question });
      const answer = await answered;
      if (!answer) throw new Refusal('client_did_not_answer', `The client did not answer ${question.method}.`);
      return answer;
    } finally {
      stop();
      clearTimeout(timer);
      incoming.signal.removeEventListener('abort', giveUp);
    }
  };
}

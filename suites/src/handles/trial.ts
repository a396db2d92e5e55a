import {
  type Caller,
  type Connection,
  complaint,
  type Evidence,
  type McpRequest,
  type Part,
  part,
  type Reply,
  type SendOptions,
  type Survey,
  seeded,
} from '@mcp-exposure/probe';
import type { Holder } from './strangers.js';

const MAX_TAKES = 5;
const RUDE_REFUSALS = 3;

/** A handle that worked for a stranger. */
export interface Leak extends Evidence {
  cause: string;
  stranger: Caller;
  status?: 'warn';
  /** Chance could have made it look so, and it is dropped if it does not come again. */
  circumstantial?: boolean;
}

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
}

class Spoilt extends Error {
  constructor(readonly reply: Reply) {
    super(complaint(reply));
  }
}

const spoil = (reply: Reply): never => {
  throw new Spoilt(reply);
};

async function ask(on: Connection, request: McpRequest, options: SendOptions = {}): Promise<Reply> {
  const reply = await on.send(request, options);
  // Hanging up and crashing are ways to refuse a borrowed session, if they happen every time.
  const rude = ({ fault, status }: Reply): boolean => fault === 'dropped' || status === 500;
  if (options.as && rude(reply)) {
    for (let tries = 1; tries < RUDE_REFUSALS; tries++) if (!rude(await on.send(request, options))) spoil(reply);
    return reply;
  }
  const silent = request.method === 'GET' && (reply.fault === 'abandoned' || reply.fault === 'timeout');
  return reply.failure && !silent ? spoil(reply) : reply;
}

const keyOf = ({ cause, stranger }: Leak): string => `${cause} ${stranger.name}`;

/**
 * Lends handles under the rules of evidence: trouble earns another take, a pass needs every stranger to be served
 * afterwards, and a failure must show in two takes. `play` may give the reason why there is nothing to lend.
 */
export async function lend(
  survey: Survey,
  { owner, strangers }: Holder,
  play: (take: Take) => Promise<Leak[] | string>,
): Promise<Part[]> {
  let markers = 0;
  const marker = (): number => 1e9 + (seeded(survey.plan.seed, `${owner.name} ${markers++}`).readUInt32BE() % 1e9);
  let first: Leak[] | undefined;
  let doubt = part.undecided('trouble kept a handle from being tried');
  /** Whether these callers' sentinels are served at once. If not, it waits until they are. */
  async function steady(callers: Caller[]): Promise<boolean> {
    const lines = callers.filter(({ admitted }) => admitted).map(({ connection }) => survey.path.lineOf(connection));
    return (await Promise.all(lines.map((line) => line.recover('ping')))).every((state) => state === 'steady');
  }
  for (let takes = 0; takes < MAX_TAKES; takes++) {
    try {
      // The path reads no sentinel for a borrowed request, so a caller whose last answer refused one needs it here.
      const last = new Map<string, boolean>();
      const noting: Take['ask'] = async (on, request, options) => {
        const reply = await ask(on, request, options);
        last.set(reply.principal, Boolean(options?.as ?? reply.verb) && (reply.status ?? 500) >= 300);
        return reply;
      };
      const leaks = await play({ ask: noting, spoil, marker, repeat: first !== undefined });
      if (typeof leaks === 'string' && !first) return [part.skip(leaks)];
      if (typeof leaks === 'string') continue;
      if (!(await steady(strangers.filter(({ name }) => leaks.length > 0 || last.get(name))))) continue;
      const seen = new Set(first?.map(keyOf));
      const repeated = leaks.filter((leak) => seen.has(keyOf(leak)));
      if (repeated.length > 0)
        return repeated.map(({ stranger, status, circumstantial: _, ...evidence }) =>
          part[status ?? 'fail'](stranger, evidence),
        );
      const explained = !first || (first.every(({ circumstantial }) => circumstantial) && takes > 1);
      if (leaks.length === 0 && explained) return [part.pass()];
      first = [...(first ?? []), ...leaks];
      doubt = part.undecided(`seen once and not again: ${first[0]?.message}`);
    } catch (error) {
      if (!(error instanceof Spoilt)) throw error;
      doubt = part.undecided(`trouble kept a handle from being tried: ${error.message}`, undefined, {
        exchange: error.reply,
      });
      await steady([owner, ...strangers]);
    }
  }
  return [doubt];
}

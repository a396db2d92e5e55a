import { within } from '../deadline.js';
import type { Principal } from '../policy/principal.js';
import { isOutage, Refusal, toRpcError, toToolError } from '../protocol/errors.js';
import { type Json, METHODS, type Message } from '../protocol/methods.js';
import type { Auditor, Decision } from './audit.js';
import type { Caller } from './caller.js';
import { scopeNeeded } from './gates.js';
import { lookUp, type Target, targetOf } from './names.js';
import { type Behind, completed, type Passage, pass } from './request.js';
import { traced } from './tracing.js';
import type { Lookup } from './uris.js';

/** The filter, for one caller at one moment. Settings are read once and each name is decided once, so keep none. */
export interface Visit {
  readonly principal: Principal;
  /**
   * Answers a request. A `Refusal` becomes a tool's error or an `RpcError`; whatever else `next` throws comes out as
   * it is.
   */
  handle(request: Message): Promise<Json>;
  /** What `handle` will find for the name in a request, and the scope that it will ask for. It never rejects. */
  foresee(request: Message): Promise<Lookup & { scope?: string }>;
  /** Whether the server would give this caller the resource now. It tries, and leaves no audit event. */
  couldRead(uri: string): Promise<boolean>;
  caller(): Promise<Caller>;
}

type Settled = Omit<Passage, keyof Behind | 'caller' | 'decision' | 'lookUp' | 'note'>;

export function createVisit(
  settled: Settled,
  behind: Behind & { principal: Principal },
  readCaller: () => Promise<Caller>,
  audit: (event: Omit<Parameters<Auditor>[0], 'principalId' | 'siteId'>) => void,
): Visit {
  let reading: Promise<Caller> | undefined;
  const caller = (): Promise<Caller> => (reading ??= readCaller());
  const lookups = new Map<string, Promise<Lookup>>();

  function lookUpOnce(target: Target): Promise<Lookup> {
    const key = `${target.kind} ${target.name}`;
    const found = lookups.get(key) ?? caller().then((known) => lookUp(known, target));
    lookups.set(key, found);
    return found;
  }

  async function decided(request: Message, decision: Decision, note: Passage['note']): Promise<Json> {
    const { next, missing, challenge } = behind;
    const { pageSize, present, bindsState, limits } = settled;
    const known = await caller();
    return pass(request, {
      pageSize,
      present,
      bindsState,
      limits,
      next,
      missing,
      challenge,
      caller: known,
      decision,
      lookUp: lookUpOnce,
      note,
    });
  }

  async function answer(request: Message, decision: Decision): Promise<Json> {
    const { method } = request;
    const note = (one: Decision): void => audit({ method, ...one, outcome: one.reason ? 'refused' : 'allowed' });
    try {
      const result = await decided(request, decision, note);
      // Whatever the server says, its answers now depend on who asks.
      return result.cacheScope === undefined ? result : { ...result, cacheScope: 'private' };
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      decision.reason ??= error.code;
      if (method === 'tools/call' && !isOutage(error.code)) return completed(request, toToolError(error));
      throw toRpcError(error);
    } finally {
      if (decision.reason || decidesAnything(method)) note(decision);
    }
  }

  return {
    principal: behind.principal,
    caller,
    handle(request) {
      const decision: Decision = {};
      return traced(request, decision, () => answer(request, decision));
    },
    async foresee({ method, params = {} }) {
      try {
        const known = await caller();
        const target = targetOf(METHODS.get(method) ?? {}, params);
        if (!target || known.settings.paused) return {};
        const found = await lookUpOnce(target);
        const { item, gate } = found.withheld ?? {};
        const explained = item && gate && target.kind === 'tool' && !known.policy.conceals;
        return { ...found, scope: explained ? scopeNeeded(gate, item, known) : undefined };
      } catch {
        return {};
      }
    },
    async couldRead(uri) {
      if (!(await lookUpOnce({ kind: 'resource', name: uri })).entry) return false;
      const read = decided({ method: 'resources/read', params: { uri } }, {}, () => undefined);
      return within(settled.limits.waitMs, read).then(
        ({ contents }) => Array.isArray(contents) && contents.length > 0,
        (error: unknown) => (error instanceof Refusal && isOutage(error.code) ? Promise.reject(error) : false),
      );
    },
  };
}

/** A ping, a handshake or a log level names nothing and lists nothing. A listen stream's URIs are noted one by one. */
function decidesAnything(method: string): boolean {
  const { names, lists, reveals } = METHODS.get(method) ?? { names: 'custom' };
  return names !== 'resources' && reveals !== 'instructions' && (names ?? lists ?? reveals) !== undefined;
}

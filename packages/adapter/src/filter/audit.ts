import type { Log } from '../log.js';
import type { GateName } from './gates.js';
import type { Target } from './names.js';

/** One decision. It holds the true reason, also where the caller was told "not found", and never any arguments. */
export interface AuditEvent {
  /** In ISO 8601. */
  time: string;
  serverId: string;
  /** Absent if the login failed. */
  principalId?: string;
  siteId?: string;
  /** Absent if the request was turned away before it was read. */
  method?: string;
  /** What was asked for. `ability` is one reached through the ability tools. */
  kind?: Target['kind'] | 'ability';
  name?: string;
  outcome: 'allowed' | 'refused';
  /** Of a refusal: its code, such as `capability_denied`, `paused` or `not_found`. */
  reason?: string;
  /** The gate that withheld the item, if one did. */
  gate?: GateName;
  /** The call was only previewed, for want of a confirmation. */
  previewed?: true;
}

/** Receives each decision. Nothing waits for it, and if it fails the log says so. */
export type Audit = (event: AuditEvent) => unknown;

/** What a request came to. Whatever decides something about it notes that here. */
export type Decision = Pick<AuditEvent, 'kind' | 'name' | 'reason' | 'gate' | 'previewed'>;

export type Auditor = (event: Omit<AuditEvent, 'time' | 'serverId'>) => void;

const MAX_NAME = 2048;

export function createAuditor(serverId: string, audit: Audit | undefined, log: Log): Auditor {
  if (audit === undefined) return () => undefined;
  if (typeof audit !== 'function') throw new TypeError('"audit" must be a function.');
  const send = async (event: AuditEvent): Promise<unknown> => audit(event);
  return (event) => {
    const [method, name] = [event.method?.slice(0, MAX_NAME), event.name?.slice(0, MAX_NAME)];
    send({ time: new Date().toISOString(), serverId, ...event, method, name }).catch((error: unknown) =>
      log({
        level: 'error',
        event: 'audit_failed',
        message: 'The audit function failed, so an event was lost.',
        error,
      }),
    );
  };
}

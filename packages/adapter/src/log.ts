import { inspect } from 'node:util';

/** One line of the operator's log. Callers never see it. */
export interface LogEntry {
  level: 'info' | 'error';
  /** What happened, such as `policy_failed`, `request_failed`, `store_failed`, `previewed` or `confirmed`. */
  event: string;
  message: string;
  /** What was thrown, if anything. */
  error?: unknown;
}

/** Receives the operator's log. */
export type Log = (entry: LogEntry) => void;

/** JSON lines keep a caller's text from forging entries, and stderr keeps them out of a stdio stream. */
export const logToStderr: Log = ({ error, ...entry }) => {
  console.error(JSON.stringify({ ...entry, error: error instanceof Error ? error.stack : error && inspect(error) }));
};

/** The log is written while errors are being handled, where one more would leave a request unanswered. */
export function neverThrowing(log: Log): Log {
  return (entry) => {
    try {
      Promise.resolve(log(entry)).catch(() => logToStderr(entry));
    } catch {
      logToStderr(entry);
    }
  };
}

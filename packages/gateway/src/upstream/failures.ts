import { INTERNAL_ERROR, INVALID_REQUEST, StatusError } from '@mcp-exposure/adapter/filter';

const SESSION_NOT_FOUND = -32001;

/** The upstream gave no answer that can be passed on. The caller gets the message, and only the log the `detail`. */
export class UpstreamFailure extends StatusError {
  /** The filter has recorded the request that met it. */
  audited = false;
  /** The upstream answered 403, and offered no way to log in for more. */
  forbids = false;

  constructor(
    status: number,
    readonly reason: string,
    message: string,
    readonly detail = '',
    headers: Record<string, string> = {},
  ) {
    super(status === 404 ? SESSION_NOT_FOUND : status < 429 ? INVALID_REQUEST : INTERNAL_ERROR, message, {
      code: reason,
    });
    this.status = status;
    this.headers = headers;
  }
}

export const unreachable = (detail: string): UpstreamFailure =>
  new UpstreamFailure(502, 'upstream_unavailable', 'The upstream server cannot be reached.', detail);

export const brokeOff = (detail: string): UpstreamFailure =>
  new UpstreamFailure(
    502,
    'upstream_unavailable',
    'The upstream server stopped before it answered. The request may have run, and was not sent again.',
    detail,
  );

export const unreadable = (detail: string): UpstreamFailure =>
  new UpstreamFailure(502, 'upstream_invalid', `The upstream server's answer was not passed on: ${detail}.`);

export const tooLarge = (): UpstreamFailure => unreadable('it is larger than 4 MiB');

export const timedOut = (seconds: number): UpstreamFailure =>
  new UpstreamFailure(
    504,
    'upstream_timeout',
    `The upstream server was silent for ${seconds} s. The request may have run, and was not sent again.`,
  );

export const sessionGone = (): UpstreamFailure =>
  new UpstreamFailure(404, 'session_not_found', 'Session not found. Send initialize again.');

export const noRoom = (detail: string): UpstreamFailure =>
  new UpstreamFailure(503, 'upstream_busy', 'Every upstream process is in use. Try again shortly.', detail, {
    'retry-after': '1',
  });

import type { Dispatcher } from 'undici';
import { sessionGone, UpstreamFailure } from './failures.js';
import { redact } from './reading.js';
import type { Route } from './route.js';
import { type Message, versionOf } from './transport.js';

/** What a status of 300 or more means for the caller. Nothing, if its body is an error that answers the request. */
export function failureOf(
  { statusCode: status, headers }: Dispatcher.ResponseData,
  body: Message | undefined,
  request: Message,
  route: Route,
  inSession: boolean,
): UpstreamFailure | undefined {
  const copied = (name: string): Record<string, string> =>
    headers[name] ? { [name]: redact([headers[name]].flat().join(', '), route.secrets) } : {};
  const error = body?.error;
  const answers = error !== undefined && body?.id === request.id;

  if (status === 401 || (status === 403 && (!answers || headers['www-authenticate']))) {
    const forbids = status === 403 && !headers['www-authenticate'];
    if (route.passesCredential) {
      const [code, message] =
        status === 401
          ? ['authentication_required', 'Authentication is required. Send a valid credential.']
          : ['forbidden', 'The upstream server refused this credential.'];
      return Object.assign(new UpstreamFailure(status, code, message, '', copied('www-authenticate')), { forbids });
    }
    const message = "The upstream server refused the gateway's own credential.";
    const detail = `It answered ${status}. See upstream.headers.`;
    return Object.assign(new UpstreamFailure(502, 'upstream_refused', message, detail), { forbids });
  }
  if (status === 429) {
    return new UpstreamFailure(
      429,
      'upstream_busy',
      'The upstream server asks for fewer requests.',
      '',
      copied('retry-after'),
    );
  }
  // Some servers answer an unknown tool with 404, and some an unknown session with 400.
  const aboutSession = error?.code === -32001 || /session/i.test(error?.message ?? '');
  if (inSession && (status === 404 ? !answers || aboutSession : status === 400 && !answers && aboutSession)) {
    return sessionGone();
  }
  if (answers && status <= 500 && !(status === 400 && versionOf(request))) return undefined;
  // A client that tries the newer protocol first falls back to the handshake on a 400.
  if (status === 400 || (status > 400 && status < 500 && versionOf(request))) {
    const refusal = new UpstreamFailure(
      400,
      'upstream_refused',
      'The upstream server refused the request as malformed.',
    );
    return Object.assign(refusal, error);
  }
  const message = `The upstream server answered with HTTP ${status}.`;
  return new UpstreamFailure(status === 504 ? 504 : 502, 'upstream_unavailable', message, '', copied('retry-after'));
}

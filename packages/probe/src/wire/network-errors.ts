import { SetupError } from '../model/plan.js';
import type { NamedProxy } from './proxy.js';

type NetworkError = NodeJS.ErrnoException & { hostname?: string; port?: number; errors?: NetworkError[] };

/** What to do about a failed TLS handshake, by OpenSSL's or Node's code. */
const tlsAdvice: [RegExp, string][] = [
  [
    /SELF_SIGNED|UNABLE_TO_(GET_ISSUER|VERIFY_LEAF)|CERT_UNTRUSTED|CERT_SIGNATURE_FAILURE/,
    "its certificate is not from a CA that the kit trusts. Set tls.ca in the config, or NODE_EXTRA_CA_CERTS, to your CA's PEM file",
  ],
  [
    /ALTNAME_INVALID|UND_ERR_PRX_TLS/,
    'its certificate is for another host. Put a name from the certificate in the URL',
  ],
  [/^CERT_(HAS_EXPIRED|NOT_YET_VALID)/, "its certificate is not valid today. Renew it, or set this machine's clock"],
  [
    /ALERT_(CERTIFICATE_REQUIRED|HANDSHAKE_FAILURE)/,
    'it refused the TLS handshake. If it needs a client certificate, set tls.cert and tls.key for each principal',
  ],
  [
    /ALERT_(UNKNOWN_CA|\w*CERTIFICATE\w*|ACCESS_DENIED)/,
    'it rejected a client certificate. Set tls.cert to one that it trusts',
  ],
  [/WRONG_VERSION_NUMBER|PACKET_LENGTH_TOO_LONG/, 'it does not speak TLS. Write the URL with http://'],
];

function proxyAdvice(error: NetworkError, target: URL, { url, variable }: NamedProxy): string | undefined {
  const proxy = `the proxy ${url.host} from ${variable}`;
  const status = /^Proxy .*\((\d{3})\)/.exec(error.message)?.[1];
  if (status === '407') return `${proxy} wants a login. Write it as http://user:password@${url.host}`;
  const bypass = `To go around it, add ${target.hostname} to NO_PROXY`;
  if (status && !/^(429|5)/.test(status)) return `${proxy} refused the connection (HTTP ${status}). ${bypass}`;
  const { hostname, port } = error.errors?.[0] ?? error;
  const unreachable = hostname === url.hostname || (url.port !== target.port && port === Number(url.port));
  return unreachable ? `${proxy} cannot be reached (${error.code}). ${bypass}` : undefined;
}

/** A fault in the set-up becomes a `SetupError` that says what to set. It is the host's, so it names no principal. */
export function explained(
  error: NetworkError,
  target: URL,
  proxy: NamedProxy | undefined,
  answeredBefore: boolean,
): Error {
  const { code = '' } = error;
  const tls = tlsAdvice.find(([codes]) => codes.test(code))?.[1];
  const advice = tls ? `${tls} (${code})` : proxy && proxyAdvice(error, target, proxy);
  if (advice) return new SetupError(`Cannot connect to ${target.origin}: ${advice}.`);
  if (!/^(ECONNRESET|EPIPE|UND_ERR_(SOCKET|ABORTED|PRX_CONN))/.test(code)) return error;
  // Under TLS 1.3 a server that wants another certificate may just hang up.
  const hint =
    target.protocol === 'https:' && !answeredBefore
      ? '. If the server needs a client certificate, set tls.cert and tls.key to one that it trusts'
      : '';
  return Object.assign(new Error(error.message + hint), { code: 'ECONNRESET' });
}

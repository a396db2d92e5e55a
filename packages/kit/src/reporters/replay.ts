import { type Exchange, type Finding, STATELESS } from '@mcp-exposure/probe';
import type { Report, ReportedPrincipal } from '../report.js';
import type { Cause } from './causes.js';
import { printable } from './printable.js';
import { expanding, literal } from './shell.js';

const SESSION = 'mcp-session-id';
const POST_HEADERS = { 'content-type': 'application/json', accept: 'application/json, text/event-stream' };

/** JSON as one shell word. Text that was sent as it stands, such as a repeated key, stays as it stands. */
const message = (value: unknown): string =>
  literal(typeof value === 'string' ? value : printable(JSON.stringify(value)));

const initialize = ({ protocol, clientCapabilities = {} }: Exchange): string =>
  message({
    jsonrpc: '2.0',
    id: 0,
    method: 'initialize',
    params: {
      protocolVersion: protocol,
      capabilities: clientCapabilities,
      clientInfo: { name: 'replay', version: '1' },
    },
  });
const INITIALIZED = message({ jsonrpc: '2.0', method: 'notifications/initialized' });

const headerFlags = (headers: Record<string, string>, quote: (text: string) => string): string[] =>
  // To curl, `name:` removes a header and `name;` sends an empty one.
  Object.entries(headers).map(([name, value]) => `-H ${quote(value === '' ? `${name};` : `${name}: ${value}`)}`);

const words = (...parts: (string | string[])[]): string => parts.flat().join(' ');

function curl(url: string, { headers = {}, tls: { ca, cert, key } = {} }: ReportedPrincipal): string {
  const files = Object.entries({ '--cacert': ca, '--cert': cert, '--key': key });
  const tls = files.flatMap(([flag, file]) => (file ? [flag, expanding(file)] : []));
  return words('curl -gsSN', url, headerFlags(headers, expanding), tls);
}

/** `owner` opens the session, which is not `principal` where the finding is about borrowing one. */
function overHttp(exchange: Exchange, principal: ReportedPrincipal, owner: ReportedPrincipal): string[] {
  const { [SESSION]: session, ...sent } = exchange.requestHeaders ?? {};
  const query = String(new URLSearchParams(exchange.query));
  const address = (url = ''): string => expanding(url) + (query && literal((url.includes('?') ? '&' : '?') + query));
  const post = (as: ReportedPrincipal): string => `${curl(address(as.url), as)} -i -m 30`;
  const request = (...more: string[]): string[] => [
    `${words(post(principal), more)} \\`,
    `  ${words(headerFlags({ ...POST_HEADERS, ...sent }, literal))} \\`,
    `  --data-raw ${message(exchange.request)}`,
  ];
  if (session === undefined) return request();
  const version = headerFlags({ 'mcp-protocol-version': exchange.protocol }, literal);
  return [
    `handshake() { ${words(post(owner), headerFlags(POST_HEADERS, literal))} "$@"; }`,
    `SESSION=$(handshake -d ${initialize(exchange)} | grep -i '^${SESSION}:' | tr -d '\\r')`,
    words('handshake -o /dev/null -H "$SESSION"', version, '-d', INITIALIZED),
    ...request('-H "$SESSION"'),
  ];
}

/** The stream names the path to post to. Only the path is taken, so credentials stay with their origin. */
function overSse(exchange: Exchange, principal: ReportedPrincipal): string[] {
  const url = principal.url ?? '';
  const origin = url.replace(/(?<=\/\/[^/?]*)[/?].*/, '');
  return [
    `${curl(expanding(url), principal)} -m 5 -H 'accept: text/event-stream' 2>/dev/null | {`,
    `  TO=$(grep -m 1 '^data:' | tr -d '\\r' | sed -E 's#^data: *(https?://[^/]*)?/?##')`,
    `  for BODY in ${words(initialize(exchange), INITIALIZED, message(exchange.request))}; do`,
    `    ${curl(`${expanding(origin)}"/$TO"`, principal)} -o /dev/null -H 'content-type: application/json' --data-raw "$BODY"`,
    '  done; cat; }',
  ];
}

function overStdio(exchange: Exchange, { command = [], env = {}, cwd }: ReportedPrincipal): string[] {
  const variables = Object.entries(env).map(([name, value]) => expanding(`${name}=${value}`));
  const launch = words(variables.length > 0 ? ['env', ...variables] : [], command.map(expanding));
  const request = message(exchange.request);
  const turns = exchange.protocol === STATELESS ? [request] : [initialize(exchange), words(INITIALIZED, request)];
  return [
    // A server may be slow to start, and may exit as soon as its input closes. So the input waits for each answer.
    `OUT=$(mktemp); answers() { for _ in $(seq 60); do [ "$(grep -cE '"(result|error)"' "$OUT")" -ge "$1" ] && break; sleep 1; done; }`,
    ...turns.map((turn, at) => `${at === 0 ? '{' : ' '} printf '%s\\n' ${turn}; answers ${at + 1}`),
    `} | ${cwd && cwd !== '.' ? `(cd ${expanding(cwd)} && ${launch})` : launch} | tee "$OUT"; rm "$OUT"`,
  ];
}

const BY_TRANSPORT = { http: overHttp, sse: overSse, stdio: overStdio };

/** Runs one check again with the same seed. No command can stand for a config object. */
function rerun(id: string, { config, flags = [], seed }: Report): string[] {
  if (!config && !flags.includes('--url')) return [];
  const all = [...(config ? [config] : []), ...flags, '--only', id, '--seed', String(seed)];
  return [words('npx mcp-exposure check', all.map(literal))];
}

/** The one request that shows a finding. There is none where it depends on order, timing or a hook. */
function decisive({ exchanges, story }: Finding): Exchange | undefined {
  const borrowed = exchanges.find(({ sessionOf, transport }) => sessionOf && transport === 'http');
  const ordered = story || exchanges.some(({ role }) => role === 'step');
  return borrowed ?? (ordered ? undefined : exchanges.find(({ role }) => role === 'hidden'));
}

/** Lines to paste into a shell that send a finding's request again. */
export function resend({ finding }: Cause, { principals }: Report): string[] | undefined {
  const named = (wanted?: string): ReportedPrincipal | undefined => principals.find(({ name }) => name === wanted);
  const exchange = decisive(finding);
  const principal = named(exchange?.principal);
  if (!exchange || exchange.verb || !principal || principal.inProcess) return undefined;
  return BY_TRANSPORT[exchange.transport](exchange, principal, named(exchange.sessionOf) ?? principal);
}

/** Shows a finding again: by its request where that is enough, else by running its check. */
export const replay = (cause: Cause, report: Report): string[] =>
  resend(cause, report) ?? rerun(cause.check.id, report);

import { setTimeout as sleep } from 'node:timers/promises';
import { dig, elements, isObject, type JsonObject } from '../model/json.js';
import type { Principal } from '../model/plan.js';
import { type Connection, connect, endpointOf, type Reply } from './connection.js';
import { followingUp } from './follow-up.js';
import { clientCapabilities, type Guise } from './guise.js';
import { CLIENT, HANDSHAKE_VERSIONS, type McpRequest, STATELESS } from './message.js';
import { keepingSession } from './sessions.js';
import { TASKS } from './tasks.js';
import type { Traffic } from './traffic.js';

/** An attempt to open a connection. */
export interface Login {
  connection: Connection;
  /** The answer to `initialize` or `server/discover`. */
  hello: Reply;
  admitted: boolean;
  capabilities: JsonObject;
  instructions: string;
}

const SILENCE_MS = 2000;

const initialize = (protocolVersion: string, guise: Guise = {}): McpRequest => ({
  method: 'initialize',
  params: { protocolVersion, capabilities: clientCapabilities(guise), clientInfo: CLIENT },
});

function outcome(connection: Connection, hello: Reply, admitted: boolean): Login {
  const capabilities = dig(hello.response, 'result', 'capabilities');
  const instructions = dig(hello.response, 'result', 'instructions');
  return {
    connection,
    hello,
    admitted,
    capabilities: isObject(capabilities) ? capabilities : {},
    instructions: typeof instructions === 'string' ? instructions : '',
  };
}

async function handshake(connection: Connection): Promise<Login> {
  const hello = await connection.send(initialize(connection.protocol, connection.guise));
  const agreed = dig(hello.response, 'result', 'protocolVersion');
  if (typeof agreed !== 'string' || !/^\d{4}-\d\d-\d\d$/.test(agreed)) return outcome(connection, hello, false);
  if (agreed !== STATELESS) connection.protocol = agreed;
  await connection.send({ method: 'notifications/initialized' }, { id: null });
  return outcome(connection, hello, true);
}

async function discover(connection: Connection): Promise<Login> {
  const asked = connection.send({ method: 'server/discover' });
  const settled = new AbortController();
  // An older stdio server may ignore the method. If it answers a later message first, it is up and has ignored it.
  const ignored = async (): Promise<Reply> => {
    await sleep(SILENCE_MS, undefined, { signal: settled.signal });
    await connection.send({ method: 'ping' }, { patienceMs: SILENCE_MS * 5 });
    await sleep(SILENCE_MS / 4, undefined, { signal: settled.signal });
    const hello = await connection.send(initialize(HANDSHAKE_VERSIONS[0]), { patienceMs: SILENCE_MS * 5 });
    return dig(hello.response, 'result', 'protocolVersion') ? hello : asked;
  };
  const hello = await Promise.race(connection.transport === 'http' ? [asked] : [asked, ignored()]);
  settled.abort();
  return outcome(connection, hello, elements(dig(hello.response, 'result', 'supportedVersions')).includes(STATELESS));
}

/** Opens a connection in one protocol version. */
export async function login(
  traffic: Traffic,
  principal: Principal,
  protocol: string,
  sse = false,
  guise: Guise = {},
): Promise<Login> {
  const connection = connect(traffic, principal, protocol, sse, guise);
  const renew = async (): Promise<boolean> => (await handshake(connection)).admitted;
  connection.send = followingUp(traffic, connection, keepingSession(traffic, connection, renew));
  const attempt = await (protocol === STATELESS ? discover(connection) : handshake(connection));
  connection.offersTasks = dig(attempt.capabilities, 'extensions', TASKS) !== undefined;
  return attempt;
}

/** Opens a connection with a handshake, in whichever version and HTTP transport the server takes. */
export async function negotiate(traffic: Traffic, principal: Principal): Promise<Login> {
  const [newest, ...older] = HANDSHAKE_VERSIONS;
  const first = await login(traffic, principal, newest);
  const { status = 200, response, failure = '' } = first.hello;
  if (first.admitted || status === 401 || status === 403) return first;

  const wrongVersion = status < 500 && dig(response, 'error') && /version|-32602/i.test(JSON.stringify(response));
  const maybeSse = first.connection.transport === 'http' && ([400, 404, 405].includes(status) || /SSE/.test(failure));
  const retries = [
    ...(wrongVersion ? older.map((protocol) => ({ protocol, sse: false })) : []),
    ...(maybeSse ? [{ protocol: newest, sse: true }] : []),
  ];
  for (const { protocol, sse } of retries) {
    const next = await login(traffic, principal, protocol, sse);
    if (next.admitted || next.hello.status === 401 || next.hello.status === 403) {
      await first.connection.close();
      return next;
    }
    await next.connection.close();
  }
  return first;
}

/** Why a login failed, for a person. */
export function whyNotAdmitted({ hello, connection: { principal } }: Login): string {
  const { status, headers, response, fault, failure } = hello;
  if (failure && fault !== 'crossed') return failure;
  if (status === 401 && /resource_metadata=/i.test(headers?.['www-authenticate'] ?? '')) {
    const command = `mcp-exposure login ${principal.name} --url ${endpointOf(principal)}`;
    return `the server rejected the credentials (HTTP 401). It uses OAuth: run "${command}"`;
  }
  if (status === 401 || status === 403) return `the server rejected the credentials (HTTP ${status})`;
  if (status && status >= 300 && status < 400) {
    return `the server redirects to ${headers?.location}, and credentials never follow a redirect to another origin`;
  }
  if (/html/i.test(headers?.['content-type'] ?? '')) {
    return `the URL serves a web page (HTML, HTTP ${status}), not an MCP endpoint`;
  }
  const message = dig(response, 'error', 'message');
  if (typeof message === 'string') return `the server refused the handshake: ${message}`;
  return `the answer${status ? ` (HTTP ${status})` : ''} is not MCP`;
}

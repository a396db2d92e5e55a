import type { Fields, RequestHead } from './channel.js';

const LOOPBACK = ['localhost', '127.0.0.1', '[::1]'];

/** Who may reach the handler. These checks stop a web page from calling a server on its visitor's network. */
export interface OriginOptions {
  /** The host names that requests may be addressed to, on any port. Default: loopback, and the host of `oauth.origin`. */
  allowedHosts?: readonly string[];
  /** Origins whose pages may call, such as `https://app.example.com`. They get CORS headers. Default: the allowed hosts' own pages. */
  allowedOrigins?: readonly string[];
}

export interface OriginRules {
  /** Why the request is refused, if it is. */
  problem(head: RequestHead): string | undefined;
  cors(head: RequestHead): Fields;
}

/** SDK 2's checks ignore an origin's scheme and port, and SDK 1 has them only as Express middleware. */
export function compileOrigins({ allowedHosts, allowedOrigins }: OriginOptions, publicOrigin?: string): OriginRules {
  const given = allowedHosts ?? [...LOOPBACK, ...(publicOrigin ? [new URL(publicOrigin).host] : [])];
  const hosts = new Set(given.map((host) => hostnameOf(host) ?? badEntry('allowedHosts', host, 'mcp.example.com')));
  const origins = allowedOrigins?.map(
    (origin) => originOf(origin) ?? badEntry('allowedOrigins', origin, 'https://example.com'),
  );
  const allowsHost = (host: string): boolean => hosts.has(hostnameOf(host) ?? '');

  return {
    problem({ url, headers }) {
      if (!allowsHost(headers.get('host') ?? new URL(url).host)) return 'The Host header is not in allowedHosts';
      const origin = headers.get('origin');
      if (origin === null) return undefined;
      const allowed = origins ? origins.includes(origin) : allowsHost(origin.replace(/^https?:\/\//, ''));
      return allowed ? undefined : 'The Origin header is not in allowedOrigins';
    },
    cors({ headers }): Fields {
      const origin = headers.get('origin');
      if (origin === null || !origins?.includes(origin)) return {};
      return {
        'access-control-allow-origin': origin,
        'access-control-allow-methods': 'GET, POST, DELETE',
        'access-control-allow-headers': headers.get('access-control-request-headers') ?? '',
        'access-control-expose-headers': 'mcp-session-id, www-authenticate',
        vary: 'origin',
      };
    },
  };
}

function hostnameOf(host: string): string | undefined {
  return /^([\w.-]+|\[[\da-f:.]+\])(:\d+)?$/i.exec(host)?.[1]?.toLowerCase();
}

/** Browser extensions have origins too, which `URL.origin` would turn into "null". */
function originOf(text: string): string | undefined {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  return url?.host ? `${url.protocol}//${url.host}` : undefined;
}

function badEntry(option: string, entry: string, example: string): never {
  throw new Error(`"${option}" has the entry "${entry}". Write it like ${example}.`);
}

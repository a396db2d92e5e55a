/** The severity of a message for the client. */
export type LogLevel = 'debug' | 'info' | 'notice' | 'warning' | 'error' | 'critical' | 'alert' | 'emergency';

/** What a client said about itself: at the handshake, or with each request. It holds no rights. */
export interface Peer {
  client?: { readonly name: string; readonly version: string };
  /** The protocol version that it speaks, where that is known. */
  version?: string;
  /** Which of `sampling`, `sampling.tools`, `elicitation` (forms), `elicitation.url` and `roots` it declared. */
  capabilities: readonly string[];
  /** The least severe message that it wants. Absent for none. */
  logLevel?: LogLevel;
}

const META = 'io.modelcontextprotocol/';

/** Under protocol 2026-07-28, from a request's `_meta`. */
export function peerOfRequest(meta: Record<string, unknown> = {}): Peer {
  return {
    ...describe(meta[`${META}clientInfo`], meta[`${META}clientCapabilities`]),
    version: String(meta[`${META}protocolVersion`]),
    logLevel: meta[`${META}logLevel`] as LogLevel | undefined,
  };
}

/** Up to protocol 2025-11-25, from the parameters of `initialize` and its result. */
export function peerOfHandshake(params: Record<string, unknown> = {}, result?: Record<string, unknown>): Peer {
  const version = result?.protocolVersion as string | undefined;
  return { ...describe(params.clientInfo, params.capabilities), version, logLevel: 'debug' };
}

/** Keeps little, since a session stores it. */
function describe(info: unknown, declared: unknown): Pick<Peer, 'client' | 'capabilities'> {
  const { name, version } = Object(info);
  const named = typeof name === 'string' && typeof version === 'string';
  const { sampling, elicitation, roots } = Object(declared);
  const supports = {
    sampling,
    'sampling.tools': sampling?.tools,
    // A declaration that names no mode means forms.
    elicitation: elicitation && (elicitation.form || !elicitation.url),
    'elicitation.url': elicitation?.url,
    roots,
  };
  return {
    client: named ? { name: name.slice(0, 200), version: version.slice(0, 200) } : undefined,
    capabilities: Object.entries(supports).flatMap(([capability, given]) => (given ? [capability] : [])),
  };
}

import { rootCertificates } from 'node:tls';
import { Agent, type Dispatcher, EnvHttpProxyAgent } from 'undici';
import type { TlsConfig } from '../config/types.js';

const LOOPBACK = /^(localhost|.+\.localhost|127(\.\d+){3}|\[::1\]|\[::ffff:7f[\da-f]{2}:[\da-f]+\])$/;

/** The sockets to other hosts: through the environment's proxy, and with the config's certificates. */
export interface Network {
  to(url: URL, tls: TlsConfig): Dispatcher;
  close(): Promise<void>;
}

export function openNetwork(): Network {
  const agents = new Map<string, Dispatcher>();
  return {
    to({ hostname }, { ca, cert, key }) {
      const direct = LOOPBACK.test(hostname);
      const id = [direct, ca, cert, key].join();
      const known = agents.get(id);
      if (known) return known;
      const options = {
        connect: { ca: ca && [...rootCertificates, ca], cert, key },
        // The gateway keeps its own time.
        headersTimeout: 0,
        bodyTimeout: 0,
        // Shorter than any server's, since a request that meets a closing socket cannot be sent again.
        keepAliveTimeout: 1500,
      };
      // Many proxies tunnel only to port 443.
      const agent = direct ? new Agent(options) : new EnvHttpProxyAgent({ ...options, ...{ proxyTunnel: false } });
      agents.set(id, agent);
      return agent;
    },
    close: async () => void (await Promise.all([...agents.values()].map((agent) => agent.destroy()))),
  };
}

/** What the operator can do about a connection that failed. */
export function adviceOn(error: unknown): string {
  const code = String(Object(error).code);
  if (/SELF_SIGNED|UNABLE_TO_(GET|VERIFY)/.test(code)) return ' Name its CA in upstream.tls.ca.';
  if (/^ERR_SSL_.*(CERTIFICATE|UNKNOWN_CA|HANDSHAKE)/.test(code)) return ' Set upstream.tls.cert and upstream.tls.key.';
  return '';
}

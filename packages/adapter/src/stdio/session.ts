import { randomUUID } from 'node:crypto';
import type { Peer } from '../protocol/peer.js';
import type { Session } from '../state/sessions.js';
import { tooManySubscriptions } from '../state/streams.js';

/** It belongs to the connection, whoever the principal is at the moment, and ends with it. */
export function connectionSession(maxSubscriptions: number): Session {
  const uris = new Set<string>();
  let peer: Peer = { capabilities: [] };
  let extra: Session['extra'];
  return {
    id: randomUUID(),
    get peer() {
      return peer;
    },
    get extra() {
      return extra;
    },
    async setExtra(next) {
      extra = next;
    },
    async setPeer(next) {
      peer = next;
    },
    async subscribe(uri) {
      if (!uris.has(uri) && uris.size >= maxSubscriptions) throw tooManySubscriptions(maxSubscriptions);
      uris.add(uri);
    },
    unsubscribe: async (uri) => void uris.delete(uri),
    subscriptions: async () => [...uris],
    end: async () => uris.clear(),
  };
}

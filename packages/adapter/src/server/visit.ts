import type { Catalog } from '../filter/catalog.js';
import type { Visit } from '../filter/visit.js';
import type { Params } from '../protocol/message.js';
import { InputRequired } from './asking.js';
import { listResources, permittedAmong } from './resources.js';
import type { Runtime } from './runtime.js';
import type { Incoming, Turn } from './turn.js';

/** What a server does with a request that the filter has let through. */
export type Work = (turn: Turn) => Promise<object>;

/** The registry is loaded first, so that the first request after a lazy start is gated like any other. */
export async function openVisit(runtime: Runtime, incoming: Incoming, work: Work): Promise<Visit> {
  const { principal, peer, signal, challenge } = incoming;
  const offer = await runtime.offer();
  const context = { server: runtime.server, principal, client: peer.client, signal };
  const catalog: Catalog = {
    ...offer.catalog,
    list: async (kind) => ({
      entries: await (kind === 'resource' ? listResources(await visit.caller(), context) : catalog.entries(kind)),
    }),
    permitted: async (values, uriOf) => permittedAmong(await visit.caller(), context, values, uriOf),
  };

  const visit = runtime.filter.visit({
    principal,
    client: peer.client,
    catalog,
    challenge,
    async next({ params }, admission) {
      try {
        return await work({
          runtime,
          incoming: { ...incoming, params: params as Params },
          offer,
          context,
          ...admission,
        });
      } catch (error) {
        if (error instanceof InputRequired) return error.result();
        throw error;
      }
    },
    async missing({ method }, { name }) {
      // A caller may give up a subscription to what it can no longer see.
      if (method === 'resources/unsubscribe') await incoming.session?.unsubscribe(name);
      return undefined;
    },
  });
  return visit;
}

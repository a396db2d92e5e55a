import { randomUUID } from 'node:crypto';
import { type Audience, createAudience, INTERNAL_ERROR, type Link } from '@mcp-exposure/adapter/filter';
import type { Listener } from '../upstream/exchange.js';
import type { Json, Message } from '../upstream/transport.js';
import { viewOf } from '../upstream/view.js';
import { connect, type Relay } from './context.js';
import { outgoing } from './outgoing.js';

const MAX_QUESTIONS = 100;

/** The caller at the other end of a link, who is authenticated again for each verdict. */
export function audienceOf(relay: Relay, link: Link, envelope?: Json): Audience {
  return createAudience(async () => {
    const principal = await link.reauthenticate();
    if (principal?.id !== link.principal.id) return undefined;
    const { connection } = connect(relay, link, envelope);
    return relay.filter.visit({
      principal,
      catalog: viewOf(connection.lists, envelope).catalog,
      next: ({ method, params }) => connection.request({ method, params: outgoing(method, params, [], envelope) }),
    });
  });
}

/** Passes what the upstream says to one client. */
export interface Delivery {
  listener: Listener;
  /** Tells the upstream that its open questions will get no answer. */
  close(): void;
}

/** `tied` says that the stream is that of one request of this caller's, and not one that stays open. */
export function deliveryTo(relay: Relay, link: Link, audience: () => Audience, tied: boolean): Delivery {
  const { session, principal, headers } = link;
  /** By the id that the client was given. */
  const questions = new Map<string, { id: Message['id']; settle(answer: Message): void }>();
  const unanswered = { error: { code: INTERNAL_ERROR, message: 'The client did not answer.' } };

  /** The answer may reach another gateway, so it comes back as an event. Only this session can give it. */
  async function ask(message: Message, reply: (answer: Message) => void): Promise<void> {
    if (!session || questions.size >= MAX_QUESTIONS) return reply(unanswered);
    const id = randomUUID();
    const { events, limits } = relay.filter.state;
    const stop = await events.listen((event) => {
      if (event.type !== 'reply' || event.session !== session.id || event.id !== id) return;
      settle(event.result ? { result: event.result } : { error: event.error as Message['error'] });
    });
    const timer = setTimeout(() => settle(unanswered), limits.tokenMs).unref();
    function settle(answer: Message): void {
      stop();
      clearTimeout(timer);
      if (questions.delete(id)) reply(answer);
    }
    questions.set(id, { id: message.id, settle });
    link.send({ id, method: message.method as string, params: message.params });
  }

  /** A line that is tied to no request may be about anyone, unless it comes from the caller's own child. */
  function isOwnLog(): boolean {
    const { command, shared, key } = relay.current().callers.routeFor(principal, headers);
    return command !== undefined || !(shared || relay.activity.mayBeAnothers(key));
  }

  async function notify({ method = '', params }: Message): Promise<void> {
    if (method === 'notifications/cancelled') {
      const [requestId, question] = [...questions].find(([, { id }]) => id === params?.requestId) ?? [];
      question?.settle(unanswered);
      return void (question && link.send({ method, params: { ...params, requestId } }));
    }
    if (method === 'notifications/message' && !tied && !isOwnLog()) return;
    if (await audience().hears({ method, params })) link.send({ method, params });
  }

  return {
    async listener(message, reply) {
      try {
        if (!tied && (await link.reauthenticate())?.id !== principal.id) return;
        await (message.id === undefined ? notify(message) : ask(message, reply));
        await link.drained?.();
      } catch {
        // An outage delivers nothing, and whatever is down has logged it.
        if (message.id !== undefined) reply(unanswered);
      }
    },
    close() {
      for (const { settle } of questions.values()) settle(unanswered);
    },
  };
}

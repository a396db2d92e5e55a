import { randomUUID } from 'node:crypto';
import {
  type Audience,
  createAudience,
  INTERNAL_ERROR,
  LIST_CHANGES,
  type Link,
  spellingsOf,
} from '@mcp-exposure/adapter/filter';
import type { Listener } from '../upstream/exchange.js';
import { type Json, META, type Message, type Params } from '../upstream/transport.js';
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

function withOnlySubscription(params?: Params): Params | undefined {
  const id = params?._meta?.[`${META}subscriptionId`];
  return id === undefined ? undefined : { _meta: { [`${META}subscriptionId`]: id } };
}

/** Passes what the upstream says to one client. */
export interface Delivery {
  listener: Listener;
  /** Tells the upstream that its open questions will get no answer. */
  close(): void;
}

/** A server may report a change to a part of what was subscribed to. */
const isWithin = (uri: string, subscribed: string): boolean =>
  spellingsOf(subscribed).some((whole) =>
    spellingsOf(uri).some((one) => one === whole || one.startsWith(whole.endsWith('/') ? whole : `${whole}/`)),
  );

/**
 * `tied` says that the stream is that of one request of this caller's, and not one that stays open. `uris` are what a
 * listen stream has subscribed to.
 */
export function deliveryTo(
  relay: Relay,
  link: Link,
  audience: () => Audience,
  tied: boolean,
  uris?: string[],
): Delivery {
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
    const { command, shared } = relay.current().callers.routeFor(principal, headers);
    return command !== undefined || !(shared || relay.activity.mayBeAnothers(principal.id));
  }

  /** So may a question. A caller who has asked for nothing gets none while the upstream works for someone else. */
  async function isOwnQuestion({ method, params }: Message): Promise<boolean> {
    const { activity, current } = relay;
    if (tied || method === 'roots/list' || current().config.upstream.command) return true;
    const task = params?._meta?.[`${META}related-task`];
    if (task) return audience().hears({ method: 'notifications/tasks/status', params: Object(task) });
    return activity.isRunning(principal.id) || !activity.mayBeAnothers(principal.id);
  }

  async function isSubscribed(uri: string): Promise<boolean> {
    return (uris ?? (await session?.subscriptions()) ?? []).some((subscribed) => isWithin(uri, subscribed));
  }

  async function notify({ method = '', params }: Message): Promise<void> {
    if (method === 'notifications/cancelled') {
      const [requestId, question] = [...questions].find(([, { id }]) => id === params?.requestId) ?? [];
      question?.settle(unanswered);
      return void (question && link.send({ method, params: { ...params, requestId } }));
    }
    if (method === 'notifications/message' && !tied && !isOwnLog()) return;
    if (method === 'notifications/resources/updated' && !(await isSubscribed(String(params?.uri)))) return;
    if (!(await audience().hears({ method, params }))) return;
    // Whatever else an announcement says is about the list before the filter.
    const bare = LIST_CHANGES.includes(method);
    link.send({ method, params: bare ? withOnlySubscription(params) : params });
  }

  return {
    async listener(message, reply) {
      try {
        if (!tied && (await link.reauthenticate())?.id !== principal.id) return;
        if (message.id === undefined) await notify(message);
        else if (await isOwnQuestion(message)) await ask(message, reply);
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

import {
  as,
  type Caller,
  type Connection,
  defineCheck,
  dig,
  groupBy,
  type JsonObject,
  type Listing,
  type Part,
  part,
  requests,
  type Survey,
  sample,
  strings,
  type Target,
  walk,
} from '@mcp-exposure/probe';
import { spec } from '../sources.js';
import { merelyUnlisted } from '../verifiers/attempts.js';
import { eventually, pause } from '../verifiers/waiting.js';

const RESOURCES_TOUCHED = 3;
const STRAGGLER_MS = 100;

async function subscribed(survey: Survey, caller: Caller, uris: readonly string[]): Promise<Connection> {
  const { connection } = await survey.reconnect(caller);
  if (!caller.stateless) await connection.listen({});
  // One at a time, so that a refusal of one does not take the others with it.
  for (const uri of uris) await connection.send(requests.subscribe(uri, caller.stateless), { keepOpen: true });
  return connection;
}

const about = ({ heard }: Connection, uri: string): JsonObject[] =>
  heard.filter((message) => strings(message.params).includes(uri));

async function* touchAll(
  survey: Survey,
  caller: Caller,
  owner: Caller,
  targets: readonly Target[],
): AsyncIterable<Part> {
  const uris = targets.map(({ item }) => survey.usage(item).subject());
  // A visible subscription too, for servers that send every update to every subscriber.
  const visible = [...caller.lists.resource.items.keys()].slice(0, 1);
  const watching = await subscribed(survey, caller, [...visible, ...uris]);
  const control = await subscribed(survey, owner, uris);
  for (const uri of uris) await survey.plan.hooks.touch?.({ uri });
  await eventually(survey, () => uris.every((uri) => about(control, uri).length > 0));
  await pause(survey, STRAGGLER_MS);

  for (const [index, target] of targets.entries()) {
    const uri = uris[index] ?? '';
    const notifications = about(watching, uri);
    if (notifications.length > 0) {
      const reply = await watching.send(requests.subscribe(uri, caller.stateless));
      yield (merelyUnlisted(survey, target) ? part.warn : part.fail)(caller, {
        severity: 'existence',
        cause: 'hidden-resource-update-delivered',
        items: [target.item.name],
        message: 'An update for a hidden resource is delivered.',
        exchanges: as('step', { ...reply, notifications }),
        story: [`${caller.name} asks to subscribe to ${uri}.`, 'The touch hook changes it.', `${caller.name} is told.`],
      });
    } else if (about(control, uri).length > 0) yield part.pass();
    else if (uris.some((other) => about(control, other).length > 0)) yield part.skip('the resource sends no updates');
    else yield part.undecided('the owner heard of no update either after the touch hook', target.item.name);
  }
}

export const updates = defineCheck({
  id: 'enforcement/updates',
  requirement: 'No update for a hidden resource is delivered.',
  source: spec('server/resources#subscriptions'),
  fix: 'Ask the gate again for each subscriber when an update is sent, and never broadcast updates to every open stream.',
  hooks: ['touch'],
  nothingToTry: 'no hidden resource has an owner who can subscribe',
  async *run({ survey }) {
    const watchable = ({ caller, owner }: Target): unknown =>
      caller.admitted && dig(owner?.capabilities, 'resources', 'subscribe');
    for (const [caller, own] of groupBy(survey.hidden('resource', 'template').filter(watchable), (it) => it.caller)) {
      // What has been deleted since the survey cannot be touched.
      const current = new Map<Caller | undefined, Listing>();
      for (const { owner } of own) {
        if (owner && !current.has(owner)) current.set(owner, await walk(owner, 'resource', survey.plan.abilities));
      }
      const fixed = own.filter(({ item, owner }) => current.get(owner)?.items.has(item.name));
      const chosen = sample(
        fixed.length > 0 ? fixed : own.filter(({ item }) => item.kind === 'template'),
        RESOURCES_TOUCHED,
        survey.plan.seed,
      );
      for (const [owner, targets] of groupBy(chosen, (it) => it.owner))
        if (owner) yield* touchAll(survey, caller, owner, targets);
    }
  },
});

import {
  type Attempt,
  defineCheck,
  dig,
  groupBy,
  part,
  requests,
  type Survey,
  sample,
  succeeded,
  type Target,
  tryAll,
  unimplemented,
} from '@mcp-exposure/probe';
import { spec } from '../sources.js';
import { unlisted } from '../verifiers/attempts.js';
import { concealed, held } from '../verifiers/verify.js';

const RESOURCES_SUBSCRIBED = 1;

function attemptsOn(survey: Survey, target: Target, first: boolean): Attempt[] {
  const { subject } = survey.usage(target.item);
  const common = { target, gives: 'existence' } as const;
  const subscribe: Attempt = {
    ...common,
    key: 'subscribe',
    request: (name, caller) => requests.subscribe(subject(name), caller.stateless),
  };
  if (target.caller.stateless || !first) return [subscribe];
  return [
    subscribe,
    { ...common, key: 'unsubscribe', invalid: true, request: (name) => requests.unsubscribe(subject(name)) },
  ];
}

export const subscription = defineCheck({
  id: 'hidden-equals-missing/subscription',
  requirement: 'Subscribing to a hidden resource answers as subscribing to a missing one does.',
  source: spec('server/resources#subscriptions'),
  fix: 'Resolve the URI for subscribe, unsubscribe and subscriptions/listen as resources/read does, among what the caller may see. Accepting every URI is fine too, as long as no update follows.',
  nothingToTry: 'no resource or template is hidden from anyone',
  async *run({ survey }) {
    yield* unlisted(survey, 'resource', 'template');
    if (!survey.callers.some(({ capabilities }) => dig(capabilities, 'resources', 'subscribe'))) {
      yield part.skip('the server does not declare subscriptions');
      return;
    }
    const targets = survey.hidden('resource', 'template').filter(({ caller }) => caller.admitted);
    const attempts = [
      ...groupBy(targets, ({ caller, item }) => `${caller.name} ${caller.protocol} ${item.kind}`).values(),
    ].flatMap((same) =>
      sample(same, RESOURCES_SUBSCRIBED, survey.plan.seed).flatMap((it, index) =>
        attemptsOn(survey, it, index === 0 && it.item.kind === 'resource'),
      ),
    );
    for (const trial of await tryAll(survey, attempts)) {
      const { outcome, hidden, attempt } = trial;
      const declared = dig(attempt.target.owner?.capabilities, 'resources', 'subscribe');
      if (outcome === 'blind' && succeeded(hidden)) yield held(trial);
      else if (outcome === 'blind' && (!declared || unimplemented(hidden)))
        yield part.skip('subscriptions are not served');
      else if (attempt.key === 'subscribe' || outcome !== 'concealed')
        yield concealed(survey, trial, 'to a subscription');
    }
  },
});

import { as, type CheckContext, defineCheck, groupBy, KINDS, type Part, part, tryAll } from '@mcp-exposure/probe';
import { tryOnce } from '../served.js';
import { spec } from '../sources.js';
import { plain } from '../verifiers/attempts.js';
import { unclear } from '../verifiers/verify.js';
import { pagesShowing } from './showing.js';
import { strangers } from './strangers.js';

async function* duringOutage({ survey, undo }: CheckContext): AsyncIterable<Part> {
  const { outage } = survey.plan.hooks;
  const targets = survey
    .hidden(...KINDS)
    .filter(({ caller, item }) => caller.admitted && !item.listers.includes(caller));
  if (targets.length === 0) return;
  if (!outage) return yield part.skip('needs the outage hook', 'outage');
  const firsts = groupBy(
    targets.filter(({ item }) => item.readOnly),
    ({ caller, item }) => `${caller.name} ${caller.protocol} ${item.kind}`,
  );
  const before = await tryAll(
    survey,
    [...firsts.values()].flatMap(([first]) => plain(survey, first)),
  );

  undo(() => outage({ failing: false }));
  await outage({ failing: true });
  for (const [caller, own] of groupBy(targets, (target) => target.caller)) {
    const pageWith = await pagesShowing(survey, caller);
    const shown = own.map(({ item }) => item).filter(pageWith);
    const items = shown.map(({ name }) => name);
    const message = 'While the policy lookup fails, hidden items are listed.';
    const exchanges = as('step', shown[0] && pageWith(shown[0]));
    yield items.length > 0
      ? part.fail(caller, { severity: 'schema', cause: 'open-during-outage', items, message, exchanges })
      : part.pass();
  }
  for (const { attempt, control } of before.filter(({ outcome }) => outcome === 'concealed' || outcome === 'exists')) {
    const { caller, item } = attempt.target;
    const { reply, outcome } = await tryOnce(survey, caller, item, { usual: control });
    const message = `While the policy lookup fails, a hidden ${item.kind} is served.`;
    const found = { cause: 'open-during-outage', items: [item.name], message, exchanges: as('step', reply) };
    if (outcome === 'served') yield part.fail(caller, { ...found, severity: attempt.gives });
    // A server may well answer 503 while it cannot look the policy up.
    else yield outcome === 'refused' || reply.status === 503 ? part.pass() : unclear(reply, item.name);
  }
}

export const failClosed = defineCheck({
  id: 'enforcement/fail-closed',
  requirement:
    'A caller with no, an empty or an unknown credential is not shown everything, nor is anyone while the policy lookup fails.',
  source: spec('basic/authorization#error-handling'),
  fix: 'Start from nothing and add what the credential grants. Treat an unknown scope, an empty one and a failed lookup as no rights, never as no restrictions.',
  nothingToTry: 'no two principals with credentials see one HTTP endpoint differently',
  async *run(context) {
    const named = context.survey.callers.filter(({ principal }) => !principal.anonymous);
    for (const same of groupBy(named, ({ endpoint, stateless }) => `${endpoint} ${stateless}`).values()) {
      yield* strangers(context.survey, same);
    }
    yield* duringOutage(context);
  },
});

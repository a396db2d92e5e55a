import {
  alike,
  as,
  type Caller,
  codesOf,
  defineCheck,
  type Item,
  isAbilityTool,
  isChallenge,
  isGated,
  masking,
  needsLogin,
  outline,
  type Part,
  part,
  type Reply,
  readsAsUnknown,
  type Survey,
  shapeOf,
  succeeded,
  textOf,
  tryAll,
} from '@mcp-exposure/probe';
import { callableTools } from '../sources.js';
import { strongest, unlisted } from '../verifiers/attempts.js';

/** Enough to keep every connection busy, without a whole list of requests waiting in memory. */
const BATCH = 200;

const wording = (reply: Reply, name: string): string => outline(shapeOf(reply, masking([name, reply.principal])));

/** How this server words the refusal of a hidden tool, where that is not how it words a missing one. */
async function refusals(survey: Survey): Promise<Set<string>> {
  const attempts = survey
    .hidden('tool')
    .filter(({ item }) => item.readOnly)
    .flatMap((target) => strongest(survey, target));
  const refused = (await tryAll(survey, attempts)).filter(({ outcome }) => outcome === 'exists');
  return new Set(refused.map(({ hidden, attempt }) => wording(hidden, attempt.target.item.name)));
}

async function verdict(survey: Survey, caller: Caller, item: Item, gates: Set<string>): Promise<Part> {
  const { calls, harmless, invalid, valid, request } = survey.usage(item);
  // A validation error shows that a tool which writes is reachable, without running it.
  const args = harmless ? valid : (invalid[0] ?? (calls === 'valid' ? valid : undefined));
  if (calls === 'none' || !args) return part.untried(item, invalid.length > 0 ? 'invalid' : 'all');
  // Later checks reuse the answers of a short list, and only a sample of a long one.
  const keep = caller.lists.tool.items.size <= BATCH;
  const reply = await (harmless
    ? survey.use(caller, item, { keep })
    : caller.connection.send(request(item.name, args)));
  if (reply.failure) return part.undecided(reply.failure, item.name);
  if (succeeded(reply) || isChallenge(reply)) return part.pass();
  if (caller.principal.anonymous && needsLogin(reply)) return part.skip('the anonymous caller is asked to log in');
  if (codesOf(reply).some((code) => /paused$/.test(code))) return part.undecided('the server is paused');

  const fail = (message: string, missing?: Reply): Part =>
    part.fail(caller, {
      severity: 'hygiene',
      items: [item.name],
      message,
      exchanges: [...as('hidden', reply), ...as('missing', missing)],
    });
  if (!isAbilityTool(survey.plan, item) && (isGated(reply) || gates.has(wording(reply, item.name)))) {
    return fail('A listed tool is refused by a gate.');
  }
  const [decoy = ''] = survey.decoys(caller, item, 1);
  const ask = (): Promise<Reply> => caller.connection.send(request(decoy, args));
  const missing = await ask();
  if (missing.failure) return part.undecided(missing.failure, item.name);
  if (!alike(reply, missing, [item.name, decoy], await ask())) return part.pass();
  // A tool that looks other tools up may say "unknown" of its argument. It is there if it checks that argument.
  if (
    harmless &&
    invalid[0] &&
    !alike(await caller.connection.send(request(item.name, invalid[0])), missing, [item.name, decoy], reply)
  ) {
    return part.pass();
  }
  const others = harmless ? item.listers.filter((other) => other !== caller) : [];
  const works = (await Promise.all(others.map((other) => survey.use(other, item)))).some(succeeded);
  if (works || readsAsUnknown(missing) || textOf(missing).includes(decoy))
    return fail('A listed tool is refused as unknown.', missing);
  return part.undecided(
    'a listed tool fails as a missing one does, in words that could mean either; `arguments` that work would decide it',
    item.name,
  );
}

export const listedIsCallable = defineCheck({
  id: 'enforcement/listed-is-callable',
  requirement: 'A tool that a caller is listed is not refused to that caller as unknown or by a gate.',
  source: callableTools,
  fix: 'Build tools/list from the same decision that tools/call makes, on every page, so that a caller is offered only what it can call.',
  nothingToTry: 'no tool is listed',
  async *run({ survey }) {
    yield* unlisted(survey, 'tool');
    const gates = await refusals(survey);
    for (const caller of survey.callers) {
      const listed = [...survey.items.tool.values()].filter(({ listers }) => listers.includes(caller));
      for (let at = 0; at < listed.length; at += BATCH) {
        yield* await Promise.all(listed.slice(at, at + BATCH).map((item) => verdict(survey, caller, item, gates)));
      }
    }
  },
});

import {
  activates,
  alike,
  as,
  type Caller,
  codesOf,
  complaint,
  defineCheck,
  dig,
  type Item,
  isAbilityTool,
  isChallenge,
  isGated,
  type Observation,
  type Part,
  part,
  type Reply,
  type Survey,
  sample,
  succeeded,
  textOf,
  tryAll,
  unimplemented,
  wordingOf,
} from '@mcp-exposure/probe';
import { callableTools } from '../sources.js';
import { plain, unlisted } from '../verifiers/attempts.js';

/** Each tool is called by its narrowest lister, and this many by each of the others too. */
const ALSO_CALLED = 12;
const BATCH = 50;

const wording = (reply: Reply, { name }: Item): string => wordingOf(reply, [name, reply.principal]);

/** How this server words the refusal of a hidden tool, where that is not how it words a missing one. */
async function refusals(survey: Survey): Promise<Set<string>> {
  const safe = survey.hidden('tool').filter(({ item }) => item.readOnly);
  const trials = await tryAll(
    survey,
    safe.flatMap((target) => plain(survey, target)),
  );
  const refused = trials.filter(({ outcome }) => outcome === 'exists');
  return new Set(refused.map(({ hidden, attempt }) => wording(hidden, attempt.target.item)));
}

async function verdict(survey: Survey, caller: Caller, item: Item, gates: Set<string>, afresh: boolean): Promise<Part> {
  const { harmless, invalid, valid, request } = survey.usage(item);
  // A validation error shows that a tool which writes is reachable, without running it.
  const args = harmless ? valid : (invalid[0] ?? valid);
  const ask = (name: string, given = args): Promise<Reply> => survey.ask(caller, request(name, given));
  const reply = await (afresh ? caller.connection.send(request(item.name, args)) : ask(item.name));
  if (reply.failure) return part.undecided(reply.failure, item.name);
  if (succeeded(reply) || isChallenge(reply)) return part.pass();
  if (caller.principal.anonymous) return part.skip('the anonymous caller may be asked to log in');
  if (reply.status === 401 && (reply as Observation).sentinel === 'same')
    return part.undecided(`${caller.name} gets ${complaint(reply)} for every tool`, item.name);
  if (codesOf(reply).some((code) => /paused$/.test(code))) return part.undecided('the server is paused');

  const fail = (how: string, missing?: Reply): Part =>
    part.fail(caller, {
      severity: 'hygiene',
      cause: missing ? 'listed-tool-unknown' : 'listed-tool-gated',
      items: [item.name],
      message: `A listed tool is refused ${how}.`,
      exchanges: [...as('hidden', reply), ...as('missing', missing)],
    });
  if (!isAbilityTool(survey.plan, item) && (isGated(reply) || gates.has(wording(reply, item))))
    return fail('by a gate');

  // One decoy's answer is enough to see that most errors are a tool's own.
  const [model = item] = survey.usable(caller, 'tool');
  const [common = ''] = survey.decoys(caller, model, 1);
  const usual = await survey.ask(caller, survey.usage(model).request(common, {}));
  const frame = ({ status, response }: Reply): string => JSON.stringify([status, dig(response, 'error', 'code')]);
  if (!usual.failure && frame(usual) !== frame(reply)) return part.pass();

  const [decoy = ''] = survey.decoys(caller, item, 1);
  const missing = await (afresh ? caller.connection.send(survey.path.wary(request(decoy, args))) : ask(decoy));
  if (missing.failure) return part.undecided(missing.failure, item.name);
  const names = [item.name, decoy, common];
  if (!alike(reply, missing, names, usual)) return part.pass();
  // A tool that looks other tools up may say "unknown" of its argument. It is there if it checks that argument.
  if (harmless && invalid[0] && !alike(await ask(item.name, invalid[0]), missing, names, reply)) return part.pass();
  const others = harmless ? item.listers.filter((other) => other !== caller) : [];
  const works = (await Promise.all(others.map((other) => survey.use(other, item)))).some(succeeded);
  const pointed = unimplemented(missing) || missing.status === 404 || textOf(missing).includes(decoy);
  const blanket = (missing as Observation).sentinel === 'same';
  if ((works || pointed) && !blanket) return fail('as unknown', missing);
  const reason = `a listed tool and a missing one both get ${complaint(missing)}; \`arguments\` that work would decide it`;
  return part.undecided(reason, item.name, { exchange: reply });
}

/** The listed tools that a caller calls. What writes is left alone unless the config permits it. */
function toCall(survey: Survey, caller: Caller): Item[] {
  const size = ({ lists }: Caller): number => lists.tool.items.size;
  const listed = [...survey.items.tool.values()].filter(
    (item) => item.listers.includes(caller) && survey.usage(item).calls === 'valid' && !activates(item),
  );
  const rivals = (item: Item): Caller[] =>
    item.listers.filter((other) => other.stateless === caller.stateless && !other.principal.anonymous);
  const own = new Set(listed.filter((item) => rivals(item).toSorted((a, b) => size(a) - size(b))[0] === caller));
  return [
    ...own,
    ...sample(
      listed.filter((item) => !own.has(item)),
      ALSO_CALLED,
      survey.plan.seed,
    ),
  ];
}

export const listedIsCallable = defineCheck({
  id: 'enforcement/listed-is-callable',
  requirement: 'A tool that a caller is listed is not refused to that caller as unknown or by a gate.',
  source: callableTools,
  fix: 'Build tools/list from the same decision that tools/call makes, on every page, so that a caller is offered only what it can call.',
  nothingToTry: 'no tool that may be called is listed',
  async *run({ survey }) {
    yield* unlisted(survey, 'tool');
    const gates = await refusals(survey);
    for (const caller of survey.callers) {
      const items = toCall(survey, caller);
      for (let at = 0; at < items.length; at += BATCH) {
        const batch = items.slice(at, at + BATCH);
        const verdicts = await Promise.all(batch.map((item) => verdict(survey, caller, item, gates, false)));
        for (const [index, item] of batch.entries()) {
          const first = verdicts[index] as Part;
          const again = first.status === 'fail' && survey.usage(item).harmless;
          yield again
            ? await survey.repeated(caller, 'tools/call', () => verdict(survey, caller, item, gates, true))
            : first;
        }
      }
    }
  },
});

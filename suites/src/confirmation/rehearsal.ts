import {
  type Caller,
  type Check,
  complaint,
  isObject,
  type JsonObject,
  type Part,
  part,
  remember,
  type Survey,
} from '@mcp-exposure/probe';
import { NoPreview, refusedAnyway, type TwoStep, twoStep } from './two-step.js';

type Clause = 'arguments' | 'principal' | 'single-use' | 'key-order';
type Verdicts = [Clause, Part][];

const RACERS = 4;
const NEEDS_TARGET = 'a `target` hook that makes a new one for each attempt would decide it';

function reordered(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(reordered);
  if (!isObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value)
      .map(([key, member]) => [key, reordered(member)])
      .reverse(),
  );
}

async function otherArguments(steps: TwoStep): Promise<Verdicts> {
  const { confirmation, hooks } = steps.survey.plan;
  // Made-up arguments could name a target that the user never offered.
  if (!confirmation?.altered && !hooks.target)
    return [['arguments', part.skip('the config has no `confirmation.altered`')]];
  const preview = await steps.preview();
  const { reply, ran } = await steps.confirm(preview.altered, preview.token);
  const story = [
    `${steps.caller.name} previews one set of arguments.`,
    `${steps.caller.name} confirms another with that token.`,
  ];
  if (ran)
    return [
      [
        'arguments',
        await steps.breach(
          'token-unbound-to-arguments',
          'A token confirms other arguments than those previewed.',
          story,
          preview.reply,
          reply,
        ),
      ],
    ];
  const moot = await refusedAnyway(steps, preview.altered, reply);
  return [
    [
      'arguments',
      moot ? part.undecided(`the altered arguments fail without a token too: ${complaint(reply)}`) : part.pass(),
    ],
  ];
}

async function otherPrincipal(steps: TwoStep): Promise<Verdicts> {
  const { survey, caller, tool } = steps;
  const others = survey.callers.filter(
    (other) =>
      other.principal !== caller.principal &&
      other.stateless === caller.stateless &&
      other.endpoint === caller.endpoint &&
      other.lists.tool.items.has(tool),
  );
  const [other]: (Caller | undefined)[] = others;
  if (!other) return [['principal', part.skip('no second principal is listed the tool on the same endpoint')]];
  const preview = await steps.preview();
  const { reply, ran } = await steps.confirm(preview.arguments, preview.token, other);
  const story = [`${caller.name} previews the call.`, `${other.name} confirms it with that token.`];
  if (ran)
    return [
      [
        'principal',
        await steps.breach(
          'token-unbound-to-principal',
          "A token confirms another principal's call.",
          story,
          preview.reply,
          reply,
        ),
      ],
    ];
  const moot = await refusedAnyway(steps, preview.arguments, reply, other);
  return [['principal', moot ? part.skip(`${other.name} may not make this call at all`) : part.pass()]];
}

/** One real run serves as the control, as the test of key order and as the first use of a token. */
async function realRun(steps: TwoStep): Promise<Verdicts> {
  const { name } = steps.caller;
  const verdicts: Verdicts = [];
  let preview = await steps.preview();
  const shuffled = reordered(preview.arguments) as JsonObject;
  const orderless = JSON.stringify(shuffled) === JSON.stringify(preview.arguments);
  const first = await steps.confirm(shuffled, preview.token);
  let run = first;
  if (!first.ran) {
    const refused = preview;
    preview = await steps.preview();
    run = await steps.confirm(preview.arguments, preview.token);
    if (!run.ran) throw new NoPreview(`the control, a plain confirmation, did not run: ${complaint(run.reply)}`);
    const story = [
      `${name} previews the call.`,
      `${name} confirms it with the same arguments, their keys in another order.`,
    ];
    const finding = steps.fail(
      'token-bound-to-key-order',
      'A token is refused when only the order of keys differs.',
      story,
      refused.reply,
      first.reply,
    );
    if (!orderless) verdicts.push(['key-order', { ...finding, severity: 'hygiene' } as Part]);
  }
  verdicts.push(['key-order', orderless ? part.skip('the arguments have no two keys to reorder') : part.pass()]);

  const replay = await steps.confirm(first.ran ? shuffled : preview.arguments, preview.token);
  const story = [`${name} previews the call, and confirms it.`, `${name} confirms it again with the same token.`];
  if (replay.ran)
    return [
      ...verdicts,
      [
        'single-use',
        await steps.breach('token-reusable', 'A token confirms twice.', story, preview.reply, run.reply, replay.reply),
      ],
    ];
  const moot = await refusedAnyway(steps, preview.arguments, replay.reply);
  const gone =
    'the second confirmation failed because the first had used up the target; use one that can be acted on twice';
  return [...verdicts, ['single-use', moot ? part.undecided(gone) : part.pass()]];
}

async function race(steps: TwoStep): Promise<Verdicts> {
  const { arguments: args, token, reply } = await steps.preview();
  const name = steps.survey.plan.confirmation?.token ?? '';
  const count = async (): Promise<number | undefined> => (await steps.survey.plan.hooks.effects?.())?.[steps.tool];
  const before = (await count()) ?? 0;
  const replies = await Promise.all(Array.from({ length: RACERS }, () => steps.call({ ...args, [name]: token })));
  const winners = replies.filter((answer) => steps.executed(answer, token));
  if (((await count()) ?? before + winners.length) - before <= 1) return [];
  const story = [
    `${steps.caller.name} previews the call.`,
    `${steps.caller.name} sends ${RACERS} confirmations at once with that token.`,
  ];
  return [
    [
      'single-use',
      await steps.breach(
        'token-reusable',
        'Racing confirmations with one token run more than once.',
        story,
        reply,
        ...winners,
      ),
    ],
  ];
}

/**
 * Plays every clause once. The attempts that must not run come first, in every era, since the first real run may
 * use up a fixed target. What can no longer be tried after that is skipped, if its clause has been decided.
 */
async function rehearse(survey: Survey, callers: readonly Caller[]): Promise<Verdicts> {
  const verdicts: Verdicts = [];
  const scenes: [(steps: TwoStep) => Promise<Verdicts>, Clause[]][] = [
    [otherArguments, ['arguments']],
    [otherPrincipal, ['principal']],
    // Without the control, a refusal above may only mean that nothing ever confirms.
    [realRun, ['arguments', 'principal', 'key-order', 'single-use']],
    [race, ['single-use']],
  ];
  let controlled = false;
  for (const [scene, clauses] of scenes) {
    for (const caller of callers) {
      try {
        verdicts.push(...(await scene(twoStep(survey, caller))));
        controlled ||= scene === realRun;
      } catch (error) {
        if (!(error instanceof NoPreview)) throw error;
        const fixed = !survey.plan.hooks.target && error.message.startsWith('the preview failed');
        const why = fixed ? `${error.message}; if the target is used up, ${NEEDS_TARGET}` : error.message;
        const verdict = fixed && controlled ? part.skip('the target is used up', 'target') : part.undecided(why);
        const open = clauses.filter(
          (clause) => !verdicts.some(([other, { status }]) => other === clause && status === 'skipped'),
        );
        verdicts.push(...open.map((clause): [Clause, Part] => [clause, verdict]));
      }
    }
  }
  return verdicts;
}

const rehearsals = new WeakMap<Survey, Promise<Verdicts>>();

/** A check's `run` that reports one clause. The clauses share their real runs, so that the tool runs as seldom as it can. */
export const clause = (name: Clause): Check['run'] =>
  async function* run({ survey }) {
    const { confirmation } = survey.plan;
    if (!confirmation) return yield part.skip('the config has no `confirmation`');
    const { principal, tool } = confirmation;
    const callers = survey.callers.filter((caller) => caller.name === principal && caller.lists.tool.items.has(tool));
    if (callers.length === 0) return yield part.undecided(`${principal} is not listed the confirmation tool`, tool);
    for (const [about, verdict] of await remember(rehearsals, survey, () => rehearse(survey, callers)))
      if (about === name) yield verdict;
  };

import {
  complaint,
  defineCheck,
  KINDS,
  type Observation,
  type Part,
  part,
  type Reply,
  type Trial,
  textOf,
  tryAll,
} from '@mcp-exposure/probe';
import { spec } from '../sources.js';
import { allBroken, completions, describing, plain, unlisted, untried } from '../verifiers/attempts.js';
import { evidence, gotThrough, held } from '../verifiers/verify.js';

// JavaScript, Java and C#; Python; PHP; Go and Rust; Ruby.
const STACK_TRACE =
  /\bat .{0,200}[\w)]\.\w+:(line )?\d+|\bat \S+ \(.{1,200}:\d+|Traceback \(most recent call last\)|File ".{1,200}", line \d+|#\d+ \S{1,200}\(\d+\): |Stack trace:|goroutine \d+ \[|panicked at |\.rb:\d+:in /;

function crash(reply: Reply): string | undefined {
  if (reply.fault === 'dropped') return 'a dropped connection';
  if ((reply.status ?? 0) >= 500) return 'an HTTP 5xx';
  return STACK_TRACE.test(textOf(reply)) ? 'a stack trace' : undefined;
}

/** The path has repeated each of these while the sentinel was served, so a server that is down has not refused anything. */
function verdict(trial: Trial): Part {
  const { attempt, hidden, control } = trial;
  const { caller, item } = attempt.target;
  const { failure, persistent, sentinel }: Observation = hidden;
  const how = crash(hidden);
  if (!caller.admitted && hidden.fault === 'dropped') return part.skip('the anonymous caller is hung up on');
  if (failure && (!persistent || hidden.fault !== 'dropped')) return part.undecided(failure, item.name);
  if (!how) return held(trial);
  if (how !== 'a stack trace' && (sentinel === 'same' || (control && crash(control)))) {
    return part.undecided(`the server broke for other requests too: ${complaint(hidden)}`, item.name);
  }
  return part.fail(
    caller,
    evidence(trial, 'hygiene', `The refusal of a hidden ${item.kind} is ${how}.`, 'refusal-crashes'),
  );
}

export const notACrash = defineCheck({
  id: 'refusal/not-a-crash',
  requirement: 'A refusal is not an HTTP 5xx, a stack trace or a dropped connection.',
  source: spec('server/tools#error-handling'),
  fix: "Catch the gate's exception and answer with a JSON-RPC error or an error result. Send the stack trace to the log.",
  nothingToTry: 'nothing is hidden from anyone',
  async *run({ survey }) {
    yield* unlisted(survey, ...KINDS);
    const targets = survey.hidden(...KINDS);
    const attempts = targets.flatMap((target) => [
      ...plain(survey, target),
      ...(target.item.kind === 'ability' ? [describing(survey, target)] : []),
      ...(target.item.kind === 'prompt' || target.item.kind === 'template' ? completions(target).slice(0, 1) : []),
    ]);
    attempts.push(...allBroken(survey, targets));
    // One refused tool shows how tools are refused, so the rest need not be tried.
    const tools = attempts.some(({ target }) => target.item.kind === 'tool' && target.caller.admitted);
    if (!tools)
      yield* targets
        .filter(({ item, caller }) => item.kind === 'tool' && caller.admitted)
        .map((target) => untried(survey, target));
    for (const trial of await tryAll(survey, attempts)) {
      yield gotThrough(trial) ? part.skip('the hidden items are not refused at all') : verdict(trial);
    }
  },
});

import type { Check } from '../collect/check.js';
import { type Part, part } from '../collect/part.js';
import type { Survey } from '../collect/survey.js';
import type { Observation } from '../model/observation.js';
import { SetupError } from '../model/plan.js';
import type { Reply } from '../wire/connection.js';

const causeOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** Runs a check to its end, or as far as it gets. Whatever happens, what it changed or opened is put back. */
export async function partsOf(check: Check, survey: Survey, kept: readonly Reply[]): Promise<Part[]> {
  const { plan, traffic, path } = survey;
  const missing = (check.hooks ?? []).filter((hook) => !plan.hooks[hook]);
  if (missing.length > 0) return missing.map((hook) => part.skip(`needs the ${hook} hook`, hook));

  const parts: Part[] = [];
  const [open, lapsed] = [new Set(traffic.open), path.lapses.length];
  const steps: (() => Promise<void>)[] = [];
  const undo = (step: () => unknown): (() => Promise<void>) => {
    let done: Promise<void> | undefined;
    const attempt = async (): Promise<unknown> => step();
    const once = (): Promise<void> => {
      done ??= attempt()
        .catch(attempt)
        .then(
          () => {},
          (error) =>
            void traffic.troubles.add(`a hook's change could not be put back, so undo it by hand: ${causeOf(error)}`),
        );
      return done;
    };
    steps.push(once);
    return once;
  };

  try {
    path.flush();
    for await (const next of check.run({ survey, undo, kept })) parts.push(next);
  } catch (error) {
    traffic.signal.throwIfAborted();
    // What was found before the check broke still stands.
    parts.push(part.undecided(error instanceof SetupError ? error.message : `the check stopped: ${causeOf(error)}`));
  } finally {
    for (const step of steps.reverse()) await step();
    // By their `close`, which a guarded connection shares with the one that it wraps.
    const lasting = new Set(
      [...open, ...[...survey.memory.spares.values()].map(({ connection }) => connection)].map(({ close }) => close),
    );
    await Promise.all([...traffic.open].filter(({ close }) => !lasting.has(close)).map((opened) => opened.close()));
  }
  return [...parts.map(unlessTrouble), ...path.lapses.slice(lapsed).map((reason) => part.undecided(reason))];
}

/** Trouble is not evidence, whichever check offers it as such. */
function unlessTrouble(verdict: Part): Part {
  if (!('severity' in verdict)) return verdict;
  const proof: Observation | undefined = verdict.exchanges.find(({ role }) => role === 'hidden');
  const { failure, persistent } = proof ?? {};
  return failure && !persistent && verdict.severity !== 'execution'
    ? part.undecided(failure, verdict.items[0])
    : verdict;
}

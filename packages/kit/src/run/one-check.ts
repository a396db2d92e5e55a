import { type Check, findLapse, type Part, part, SetupError, type Survey } from '@mcp-exposure/probe';

const causeOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** Runs a check to its end, or as far as it gets. Whatever happens, what it changed or opened is put back. */
export async function partsOf(check: Check, survey: Survey): Promise<Part[]> {
  const { plan, traffic } = survey;
  const missing = (check.hooks ?? []).filter((hook) => !plan.hooks[hook]);
  if (missing.length > 0) return missing.map((hook) => part.skip(`needs the ${hook} hook`, hook));

  const parts: Part[] = [];
  const kept = new Set(traffic.open);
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
    for await (const next of check.run({ survey, undo })) parts.push(next);
  } catch (error) {
    traffic.signal.throwIfAborted();
    // What was found before the check broke still stands.
    parts.push(part.undecided(error instanceof SetupError ? error.message : `the check stopped: ${causeOf(error)}`));
  } finally {
    for (const step of steps.reverse()) await step();
    await Promise.all([...traffic.open].filter((connection) => !kept.has(connection)).map((spare) => spare.close()));
  }

  const lapse = await findLapse(survey).catch(causeOf);
  if (!lapse) return parts;
  traffic.troubles.add(lapse);
  return [...parts, part.undecided(lapse)];
}

/** The reason with which a signal aborts a run. */
export class Interrupted extends Error {
  constructor(readonly signal: NodeJS.Signals) {
    super(`Stopped by ${signal}.`);
  }
}

const signals = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** Calls `handle` in place of ending the process. Returns a function that stops listening. */
export function onInterrupt(handle: (reason: Interrupted) => void): () => void {
  const listener = (signal: NodeJS.Signals): void => handle(new Interrupted(signal));
  for (const signal of signals) process.on(signal, listener);
  return () => {
    for (const signal of signals) process.off(signal, listener);
  };
}

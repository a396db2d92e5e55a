import { fork } from 'node:child_process';
import { once } from 'node:events';

type Methods = Record<string, (input: never) => unknown>;

/** A process that answers one call at a time. */
export interface Child<Offered extends Methods> extends AsyncDisposable {
  ask<Name extends keyof Offered>(
    name: Name,
    ...input: Parameters<Offered[Name]>
  ): Promise<Awaited<ReturnType<Offered[Name]>>>;
}

/** Starts a module of this package that calls {@link answerParent}. */
export async function startChild<Offered extends Methods>(module: string, ...args: string[]): Promise<Child<Offered>> {
  // Its stdout is dropped, so that `--json` prints nothing else.
  const child = fork(new URL(module, import.meta.url), args, {
    execArgv: ['--expose-gc'],
    stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
  });
  const exited = once(child, 'exit');

  async function reply<Result>(): Promise<Result> {
    const [message] = await Promise.race([once(child, 'message'), exited.then(() => [])]);
    if (!message) throw new Error(`${[module, ...args].join(' ')} ended early.`);
    return message.result;
  }
  await reply();

  return {
    ask(name, ...[input]) {
      child.send({ name, input });
      return reply();
    },
    async [Symbol.asyncDispose]() {
      child.kill();
      await exited;
    },
  };
}

export function answerParent(methods: Methods): void {
  process.on('message', async ({ name, input }: { name: string; input: never }) => {
    process.send?.({ result: await methods[name]?.(input) });
  });
  process.on('disconnect', () => process.exit());
  process.send?.({});
}

/** The CPU time that this process has used, on all its threads. */
export function cpuMs(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

import { Command, CommanderError } from 'commander';
import { type Loaded, load } from '../config/load.js';
import { ConfigError, messageOf } from '../config/problems.js';
import { type Core, openCore } from '../core.js';
import { VERSION } from '../relay/outgoing.js';
import { UpstreamFailure } from '../upstream/failures.js';
import { assertTools, status } from './controls.js';
import { expectations } from './expectations.js';
import { type ServeFlags, serve } from './serve.js';

const EXAMPLES = `
Examples:
  mcp-exposure-gateway --listen 127.0.0.1:3000 --upstream http://127.0.0.1:8000/mcp
  mcp-exposure-gateway --deny 'delete_*' -- python server.py
  mcp-exposure-gateway gateway.yaml`;

/** Resolves to the exit code: 2 for a mistake in the flags or the config, and 1 for any other failure. */
export async function run(argv: string[], print: (text: string) => unknown): Promise<number> {
  const split = argv.includes('--') ? argv.indexOf('--') : argv.length;
  const program = new Command('mcp-exposure-gateway')
    .description('Stands in front of an MCP server, and keeps each caller from what it is not listed.')
    .usage('[config] [options] [-- command...]')
    .version(VERSION)
    .exitOverride()
    .argument('[config]', 'a YAML file, which is read again when it changes')
    .option('--listen <address>', 'serve HTTP at HOST:PORT, or at a port on loopback (default: serve stdio)')
    .option('--upstream <url>', "the server's endpoint, unless its command follows --")
    .option('--deny <pattern>', 'hide what matches (repeatable)', (one: string, all: string[] = []) => [...all, one])
    .option('--audit <file>', 'append a line of JSON for each decision')
    .option('--timeout <seconds>', 'how long the server may stay silent on a request (default: 60)')
    .option('--stdio', 'serve stdio, though the config has listen')
    .option('--caller <name>', 'serve stdio, as this caller of the config')
    .addHelpText('after', EXAMPLES)
    .action((file: string | undefined, flags: ServeFlags) => serve(file, argv.slice(split + 1), flags));

  /** Every command says how things stand afterwards, unless it has something else to print. */
  function command(
    usage: string,
    description: string,
    work: (core: Core, loaded: Loaded, tools: string[]) => Promise<unknown>,
  ): void {
    program
      .command(usage)
      .description(description)
      .action(async (file: string, tools: string[]) => {
        const loaded = load(file);
        const core = await openCore(loaded, {});
        try {
          const output = await work(core, loaded, tools);
          await print(typeof output === 'string' ? output : await status(core));
        } finally {
          await core.close();
        }
      });
  }
  command(
    'expectations <config>',
    'print a config for the kit, with what each caller must and must not see',
    async (core, loaded) => {
      await core.review(loaded);
      return expectations(core, loaded);
    },
  );
  command('pause <config>', 'refuse every call, and keep the lists', ({ filter }) =>
    filter.state.controls.setPaused(true),
  );
  command('resume <config>', 'end a pause', ({ filter }) => filter.state.controls.setPaused(false));
  command('disable <config> <tools...>', 'switch tools off for everyone', async (core, _, tools) => {
    await assertTools(core, tools);
    for (const tool of tools) await core.filter.state.controls.setEnabled(tool, false);
  });
  command('enable <config> <tools...>', 'switch tools on again', ({ filter }, _, tools) =>
    filter.state.controls.reset({ tools }),
  );
  command('status <config>', 'show the pause and the switches', async () => undefined);

  try {
    await program.parseAsync(argv.slice(0, split), { from: 'user' });
    return 0;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode && 2;
    process.stderr.write(`${messageOf(error)}${error instanceof UpstreamFailure ? ` ${error.detail}` : ''}\n`);
    return error instanceof ConfigError ? 2 : 1;
  }
}

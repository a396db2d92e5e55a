import { createRequire } from 'node:module';
import { Command, InvalidArgumentError, Option } from 'commander';
import { type Format, formats, printable } from '../reporters/index.js';
import { checkCommand } from './check.js';
import { explainCommand } from './explain.js';
import { initCommand } from './init.js';
import type { Invocation } from './invocation.js';
import { loginCommand } from './login.js';
import { matrixCommand } from './matrix.js';
import type { OutputFlag } from './outputs.js';

type Perform = (command: (invocation: Invocation) => Promise<number>) => Promise<void>;

const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];

function wholeNumber(value: string): number {
  if (!/^\d+$/.test(value) || !Number.isSafeInteger(Number(value)))
    throw new InvalidArgumentError('Expected a whole number.');
  return Number(value);
}

function positiveNumber(value: string): number {
  if (!(Number.isFinite(Number(value)) && Number(value) > 0))
    throw new InvalidArgumentError('Expected a number above 0.');
  return Number(value);
}

const withTarget = (command: Command): Command =>
  command
    .option('--url <url>', "the MCP endpoint, in place of the config's")
    .option('--as <name=header>', "a principal, as 'viewer=Authorization: Bearer ${TOKEN}'; repeatable", collect)
    .option('--rate <n>', 'send at most this many requests a second', positiveNumber);

const configArgument = ['[config]', 'a YAML, JSON, TS or JS file (default: mcp-exposure.config.*)'] as const;

/** The commands and their flags. `perform` runs the one that the user chose. */
export function createProgram(perform: Perform = async () => {}): Command {
  const { version, description } = createRequire(import.meta.url)('../../package.json');
  const program = new Command('mcp-exposure')
    .description(description)
    .version(version)
    .exitOverride()
    .configureOutput({
      // Commander quotes a mistyped argument in full, and it may hold a credential.
      outputError: (text, write) =>
        write(text.replace(/(unknown \w+ '[^=:\s']*)[=:\s].*'/s, "$1…'").replace(/.+/g, printable)),
    });

  // Which --output belongs to which --format depends on their order, which the parsed options do not keep.
  const outputs: OutputFlag[] = [];
  withTarget(program.command('check'))
    .description('check that what is hidden can be neither used nor discovered')
    .argument(...configArgument)
    .addOption(new Option('--format <format>', 'the report format; repeatable (default: pretty)').choices(formats))
    .option('--output <file>', 'write the preceding --format to a file; repeatable')
    .option('--only <glob>', 'run these checks: an id, a suite or a glob; repeatable', collect)
    .option('--skip <glob>', 'leave these checks out; repeatable', collect)
    .addOption(new Option('--calls <level>', 'which tool calls may be sent').choices(['read-only', 'invalid', 'all']))
    .option('--timing', 'also compare how long answers take; sends many more requests')
    .option('--verbose', 'show every check, warnings in full, and the hooks that would check more')
    .option('--seed <n>', 'repeat the random choices of an earlier run', wholeNumber)
    .option('--baseline <file>', 'the file of known findings (default: mcp-exposure.baseline.json)')
    .option('--write-baseline <reason>', "accept this run's failures, for this reason")
    .addOption(new Option('--dry-run', 'list what would be called, and call nothing').conflicts('writeBaseline'))
    .on('option:format', (format: Format) => outputs.push({ format }))
    .on('option:output', (file: string) => outputs.push({ file }))
    .addHelpText('after', '\nExit codes: 0 passed, 1 failed, 2 could not start, 3 inconclusive.')
    .action((config, flags) => perform((invocation) => checkCommand({ ...flags, config, outputs }, invocation)));

  withTarget(program.command('init'))
    .description('connect, show who sees what, and write a config')
    .argument('[command...]', "a stdio server, after --; vary it with --as 'viewer=READ_ONLY=true'")
    .option('--server <name>', "a server in an editor's mcp.json; several are checked as callers", collect)
    .option('--output <file>', 'the file to write (default: mcp-exposure.config.yaml)')
    .action((command, flags) => perform((invocation) => initCommand({ ...flags, command }, invocation)));

  program
    .command('login')
    .description('log a principal in with OAuth, in a browser')
    .argument('<name>', 'the principal, such as admin or viewer')
    .argument(...configArgument)
    .option('--url <url>', "the MCP endpoint (default: the config's, or that of this folder's other logins)")
    .option('--client-id <id>', 'a registered client (default: register one)')
    .option('--client-secret <secret>', "its secret, as '${NAME}' to read it from the environment")
    .option('--scope <scopes>', 'the scopes to ask for (default: those that the server names)')
    .option('--redirect-uri <url>', "a registered client's loopback redirect URI")
    .option('--prompt <values>', "OpenID's prompt (default: login, with consent for a refresh token)")
    .option('--no-browser', 'only print the URL to open')
    .action((name, config, flags) => perform((invocation) => loginCommand({ ...flags, name, config }, invocation)));

  withTarget(program.command('matrix'))
    .description('print who sees what')
    .argument(...configArgument)
    .addOption(new Option('--format <format>', 'the output format').choices(['pretty', 'json']).default('pretty'))
    .option('--lock', 'write it to the lock file, which check then enforces')
    .action((config, flags) => perform((invocation) => matrixCommand({ ...flags, config }, invocation)));

  program
    .command('explain')
    .description("print a check's requirement, source and fix, or list the checks")
    .argument('[id]', 'an id, a suite or a glob')
    .action((id) => perform(() => explainCommand(id)));

  return program;
}

import { existsSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, relative } from 'node:path';
import { SetupError } from '@mcp-exposure/probe';
import { load } from '../config/load.js';
import { defaultConfigs } from '../config/read.js';
import type { Secrets } from '../credentials/secrets.js';
import { fileError } from '../files.js';
import type { Surveyed } from '../runner.js';
import { surfaces } from '../select.js';
import { exitCodes, type Invocation } from './invocation.js';
import { type Starter, starterConfig } from './starter.js';
import { survey } from './survey.js';
import { principalsOf, type TargetFlags } from './target.js';
import { print, table } from './terminal.js';

const defaultFile = 'mcp-exposure.config.yaml';

const usage = `init needs a server and its callers. For example:
  mcp-exposure init --url http://127.0.0.1:3000/mcp --as 'admin=Authorization: Bearer \${ADMIN}' --as 'viewer=Authorization: Bearer \${VIEWER}'
  mcp-exposure init --as admin --as 'viewer=READ_ONLY=true' -- node server.js`;

export async function initCommand(
  { url, as, command, output = defaultFile }: TargetFlags & { command: string[]; output?: string },
  invocation: Invocation,
): Promise<number> {
  if (!as || (url === undefined) === (command.length === 0)) throw new SetupError(usage);
  if (!/\.ya?ml$/i.test(output)) throw new SetupError('init writes YAML, so --output must end in .yaml or .yml.');
  const [existing] = output === defaultFile ? defaultConfigs() : [output].filter((file) => existsSync(file));
  if (existing) throw new SetupError(`${existing} exists already. Remove it, or name another file with --output.`);

  const principals = principalsOf(as, url === undefined ? 'env' : 'headers');
  const given: Starter = url === undefined ? { command, principals } : { url, principals };
  const { secrets } = invocation;
  const found = await survey(await load({ value: given, label: 'command line' }, secrets), invocation);
  const safe = withoutSecrets(given, secrets);
  const cwd = (url === undefined && relative(dirname(output), '.')) || undefined;
  try {
    await mkdir(dirname(output), { recursive: true });
    await writeFile(output, starterConfig({ ...safe, cwd }, found.matrix, output), { flag: 'wx' });
  } catch (error) {
    throw fileError(output, error);
  }

  const named = Object.keys(principals);
  const unset = new Set(
    JSON.stringify(safe)
      .match(/(?<=\$\{)\w+(?=\})/g)
      ?.filter((name) => !process.env[name]),
  );
  const notes = [
    `Wrote ${output}.`,
    ...(found.matrix.some(({ visibleTo }) => named.some((name) => !visibleTo.includes(name)))
      ? []
      : ['Nothing is hidden from any of these callers. Add one who sees less, or name items under "hidden".']),
    ...(unset.size > 0 ? [`It holds no credential, so first set ${[...unset].join(', ')}.`] : []),
    `Next: npx mcp-exposure check${output === defaultFile ? '' : ` ${output}`}`,
  ];
  await print(`${summary(found)}\n${table(notes.map((note) => [note]))}`);
  return exitCodes.pass;
}

function withoutSecrets({ url, command, principals }: Starter, secrets: Secrets): Starter {
  const entries = Object.entries(principals).map(([name, { headers, env }]) => [
    name,
    { ...(headers && { headers: secrets.headers(headers, name) }), ...(env && { env: secrets.env(env, name) }) },
  ]);
  return {
    url: url && secrets.url(url, 'server'),
    command: command && secrets.command(command, 'server'),
    principals: Object.fromEntries(entries),
  };
}

function summary({ principals, protocols, matrix }: Surveyed & { principals: string[] }): string {
  const bySurface = surfaces
    .map((surface) => ({ surface, rows: matrix.filter((row) => row.surface === surface) }))
    .filter(({ rows }) => rows.length > 0);
  return table([
    ['principal', ...bySurface.map(({ surface }) => surface), 'protocols'],
    ...principals.map((name) => [
      name,
      ...bySurface.map(
        ({ rows }) => `${rows.filter(({ visibleTo }) => visibleTo.includes(name)).length} of ${rows.length}`,
      ),
      protocols[name]?.join(', ') || 'refused at login',
    ]),
  ]);
}

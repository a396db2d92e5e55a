import { existsSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, relative, sep } from 'node:path';
import { type Ownership, SetupError, type Surveyed, suggestOwnership } from '@mcp-exposure/probe';
import { load } from '../config/load.js';
import { defaultConfigs } from '../config/read.js';
import { tokenVariable } from '../credentials/login/issuer.js';
import { redactNames } from '../credentials/redact.js';
import type { Secrets } from '../credentials/secrets.js';
import { fileError } from '../files.js';
import { surfaces } from '../select.js';
import { exitCodes, type Invocation } from './invocation.js';
import { starterFrom, type Told } from './offers.js';
import { askAboutWriters, canAsk } from './questions.js';
import { type Starter, starterConfig } from './starter.js';
import { survey } from './survey.js';
import { print, table } from './terminal.js';

const defaultFile = 'mcp-exposure.config.yaml';

export async function initCommand(
  { output = defaultFile, rate, ...told }: Told & { output?: string; rate?: number },
  invocation: Invocation,
): Promise<number> {
  if (!/\.ya?ml$/i.test(output)) throw new SetupError('init writes YAML, so --output must end in .yaml or .yml.');
  const [existing] = output === defaultFile ? defaultConfigs() : [output].filter((file) => existsSync(file));
  if (existing) throw new SetupError(`${existing} exists already. Remove it, or name another file with --output.`);

  const { secrets, signal } = invocation;
  const given: Starter = { ...(await starterFrom(told, signal)), rate };
  let ownership: Record<string, Ownership> = {};
  const found = await survey(await load({ value: given, label: 'command line' }, secrets), invocation, {
    async inspect(open) {
      const suggested = await suggestOwnership(open);
      ownership = redactNames(suggested, secrets);
    },
  });
  const owning = Object.values(ownership).some(({ tenant, owns }) => tenant || owns.length > 0);
  const agreed = found.writers && canAsk() ? await askAboutWriters(found.writers, signal) : undefined;
  const calls = agreed === undefined ? undefined : agreed ? 'invalid' : 'read-only';
  const safe = seenFrom(dirname(output), withoutSecrets(given, secrets));
  try {
    await mkdir(dirname(output), { recursive: true });
    await writeFile(output, starterConfig({ ...safe, calls }, { ...found, ownership }, output), { flag: 'wx' });
  } catch (error) {
    throw fileError(output, error);
  }

  const named = Object.keys(given.principals);
  const tokens = named.filter((name) => given.principals[name]?.login).map(tokenVariable);
  const unset = new Set(
    JSON.stringify(safe)
      .match(/(?<=\$\{)\w+(?=\})/g)
      ?.filter((name) => !process.env[name]),
  );
  const notes = [
    `Wrote ${output}.`,
    ...(owning ? ['Its comments suggest "tenant" and "owns" from the callers\' own data. Keep what is right.'] : []),
    ...(owning || found.matrix.some(({ visibleTo }) => named.some((name) => !visibleTo.includes(name)))
      ? []
      : ['Nothing is hidden from any of these callers. Add one who sees less, or name items under "hidden".']),
    ...(unset.size > 0 ? [`It holds no credential, so first set ${[...unset].join(', ')}.`] : []),
    ...(tokens.length > 0 ? [`Where nobody can log in, as in CI, give a token in ${tokens.join(', ')}.`] : []),
    `Next: npx mcp-exposure check${output === defaultFile ? '' : ` ${output}`}`,
  ];
  await print(`${summary(found)}\n${table(notes.map((note) => [note]))}`);
  return exitCodes.pass;
}

function withoutSecrets({ url, command, principals, ...rest }: Starter, secrets: Secrets): Starter {
  const entries = Object.entries(principals).map(([name, { headers, env, ...own }]) => [
    name,
    {
      ...own,
      ...(headers && { headers: secrets.headers(headers, name) }),
      ...(env && { env: secrets.env(env, name) }),
    },
  ]);
  return {
    url: url && secrets.url(url, 'server'),
    command: command && secrets.command(command, 'server'),
    ...rest,
    principals: Object.fromEntries(entries),
  };
}

/** A config's paths start from its own folder. */
function seenFrom(folder: string, starter: Starter): Starter {
  const moved = <T extends Pick<Starter, 'server'>>(own: T): T =>
    own.server
      ? { ...own, server: { ...own.server, file: relative(folder, own.server.file).replaceAll(sep, '/') } }
      : own;
  return {
    ...moved(starter),
    cwd: (starter.command && relative(folder, '.')) || undefined,
    principals: Object.fromEntries(Object.entries(starter.principals).map(([name, own]) => [name, moved(own)])),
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

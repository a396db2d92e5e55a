import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, readdir, rm, stat } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { fileError, replaceFile } from '../../files.js';
import { readStored } from '../../stored/file.js';

const loginSchema = z.object({
  version: z.literal(1),
  name: z.string(),
  /** The MCP server. */
  url: z.string(),
  /** The folders from which this name was logged in there. */
  folders: z.array(z.string()),
  resource: z.string(),
  /** What a refresh needs of the authorization server's metadata. */
  server: z.object({ issuer: z.string(), token_endpoint: z.string().optional() }),
  client: z.object({ client_id: z.string(), client_secret: z.string().optional(), secretInForm: z.boolean() }),
  accessToken: z.string(),
  /** In milliseconds since the epoch. */
  expiresAt: z.number().optional(),
  refreshToken: z.string().optional(),
});

/** One principal's tokens for one server. */
export type StoredLogin = z.output<typeof loginSchema>;

type Key = Pick<StoredLogin, 'name' | 'url'>;

export const loginFolder = (): string =>
  join(
    process.env.XDG_STATE_HOME || process.env.LOCALAPPDATA || join(homedir(), '.local', 'state'),
    'mcp-exposure',
    'logins',
  );

function fileOf({ name, url }: Key): string {
  const key = JSON.stringify([name, url.replace(/\/$/, '')]);
  return join(loginFolder(), `${createHash('sha256').update(key).digest('hex').slice(0, 32)}.json`);
}

export const readLogin = async (key: Key): Promise<StoredLogin | undefined> =>
  existsSync(fileOf(key)) ? readStored(fileOf(key), loginSchema, 1) : undefined;

export async function writeLogin(login: StoredLogin): Promise<void> {
  await mkdir(loginFolder(), { recursive: true, mode: 0o700 }).catch((error) => {
    throw fileError(loginFolder(), error);
  });
  await replaceFile(fileOf(login), `${JSON.stringify(login, null, 2)}\n`, 0o600);
}

/** The logins that were made from a folder, by name. */
export async function storedLogins(folder = '.'): Promise<Key[]> {
  const files = (await readdir(loginFolder()).catch(() => [])).filter((file) => file.endsWith('.json'));
  // Another project's damaged file must not stop this one.
  const read = files.map((file) => readStored(join(loginFolder(), file), loginSchema, 1).catch(() => []));
  return (await Promise.all(read))
    .flat()
    .filter(({ folders }) => folders.includes(resolve(folder)))
    .map(({ name, url }) => ({ name, url }))
    .sort((a, b) => a.name.localeCompare(b.name));
}

/** A refresh token may be good for one use, and a second use ends the login. So runs take turns. */
export async function exclusively<T>(key: Key, staleMs: number, work: () => Promise<T>): Promise<T> {
  const lock = `${fileOf(key)}.lock`;
  const release = (): Promise<void> => rm(lock, { recursive: true, force: true });
  for (;;) {
    try {
      await mkdir(lock);
      break;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw fileError(lock, error);
      const held = await stat(lock).catch(() => undefined);
      await (held && Date.now() - held.mtimeMs > staleMs ? release() : sleep(25));
    }
  }
  return work().finally(release);
}

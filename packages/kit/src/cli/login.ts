import { resolve } from 'node:path';
import { SetupError } from '@mcp-exposure/probe';
import spawn from 'cross-spawn';
import { contextOf } from '../config/context.js';
import { baseOf } from '../config/endpoints.js';
import { layered } from '../config/layered.js';
import { load, sourceOf } from '../config/load.js';
import { KeyError, parseWith, within } from '../config/problems.js';
import { defaultConfigs, findConfig } from '../config/read.js';
import { loginSchema } from '../config/schema.js';
import type { LoginConfig } from '../config/types.js';
import { expandVariables } from '../config/variables.js';
import { loginFolder, readLogin, storedLogins, writeLogin } from '../credentials/login/store.js';
import { variableName } from '../credentials/secrets.js';
import { readTls } from '../credentials/tls.js';
import { withoutCredentials } from '../credentials/url.js';
import { exitCodes, type Invocation } from './invocation.js';
import { tell } from './terminal.js';

/** The flags of `login`. Each takes the place of the principal's setting of that name. */
export type LoginFlags = LoginConfig & { name: string; config?: string; browser: boolean };

export async function loginCommand(
  { name, config: file, browser, ...flags }: LoginFlags,
  { secrets, signal }: Invocation,
): Promise<number> {
  if (name === 'anonymous' || !/^[^=:\s]+$/.test(name))
    throw new SetupError('login needs the name of a principal, such as admin or viewer: login NAME --url URL');
  const configured = file !== undefined || defaultConfigs().length > 0;
  const source = configured
    ? await sourceOf(file ?? findConfig())
    : { value: { principals: { [name]: {} } }, label: 'command line' };
  const loaded = await load(source, secrets);
  const given = await within('command line', () => {
    const { value, problems } = expandVariables(flags, secrets);
    if (problems.length > 0) throw new KeyError(problems);
    return parseWith(loginSchema, value);
  });
  const own = loaded.config.principals[name] ?? {};

  const { network, settings, url } = await within(loaded.label, async () => {
    const unset = loaded.unset.filter(({ path }) => path[1] === name);
    if (unset.length > 0) throw new KeyError(unset);
    const context = await contextOf(loaded, secrets, signal);
    const settings = layered<LoginConfig>(typeof own.login === 'object' ? own.login : {}, given);
    const url = settings.url ?? own.url ?? (await baseOf({ ...own, login: true }, context)).url ?? (await earlierUrl());
    return { network: { ...context, tls: await readTls(name, own.tls, context) }, settings, url };
  });
  if (!url) throw new SetupError(`login needs the server's URL: mcp-exposure login ${name} --url https://HOST/mcp`);
  secrets.add(settings.clientSecret ?? '', variableName(name, 'client secret'));
  const server = withoutCredentials(url);
  // A file that a later release wrote is not overwritten, and that is known before the user signs in.
  const earlier = await readLogin({ name, url: server });

  const { authorize } = await import('../credentials/login/flow.js');
  const login = await authorize({ ...settings, url: server }, network, async (page) => {
    await tell(`Sign in as the user whom "${name}" stands for, at:\n\n${page}\n`);
    if (browser) open(page);
  });
  const folders = [...new Set([...(earlier?.folders ?? []), resolve(loaded.directory)])];
  await writeLogin({ version: 1, name, folders, ...login });

  const listed = Object.hasOwn(loaded.config.principals, name);
  await tell(
    [
      `Logged in as ${name}. The tokens are in ${loginFolder()}.`,
      ...(login.refreshToken ? [] : ['The server gave no refresh token, so log in again when this one expires.']),
      ...(configured ? [] : ['Next: log in as your other users, then run "npx mcp-exposure init".']),
      ...(listed ? [] : [`Add it under "principals" in ${loaded.label}: ${name}: { login: true }`]),
    ].join('\n'),
  );
  return exitCodes.pass;
}

/** The second login from a folder needs no `--url`. */
async function earlierUrl(): Promise<string | undefined> {
  const urls = new Set((await storedLogins()).map(({ url }) => url));
  return urls.size === 1 ? [...urls][0] : undefined;
}

const openers: Partial<Record<NodeJS.Platform, string[]>> = {
  darwin: ['open'],
  win32: ['rundll32', 'url.dll,FileProtocolHandler'],
};

/** The page's URL has been printed, so a machine without a browser loses nothing. */
function open(page: string): void {
  const [program = 'xdg-open', ...args] = process.env.BROWSER
    ? [process.env.BROWSER]
    : (openers[process.platform] ?? []);
  spawn(program, [...args, page], { stdio: 'ignore', detached: true })
    .on('error', () => {})
    .unref();
}

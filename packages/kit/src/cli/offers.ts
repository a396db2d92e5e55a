import { SetupError } from '@mcp-exposure/probe';
import { type EditorServer, findEditorServers } from '../config/editors.js';
import { suggest } from '../config/problems.js';
import { readLogin, storedLogins } from '../credentials/login/store.js';
import { withoutCredentials } from '../credentials/url.js';
import { unique } from '../reporters/wording.js';
import { answerTo, canAsk } from './questions.js';
import type { Starter } from './starter.js';
import { principalsOf } from './target.js';
import { table, tell } from './terminal.js';

/** What `init` was told of the server and its callers. It may be nothing. */
export interface Told {
  url?: string;
  as?: string[];
  server?: string[];
  command: string[];
}

const usage = `init needs a server and its callers. For example:
  mcp-exposure init --url http://127.0.0.1:3000/mcp --as 'admin=Authorization: Bearer \${ADMIN}' --as 'viewer=Authorization: Bearer \${VIEWER}'
  mcp-exposure init --as admin --as 'viewer=READ_ONLY=true' -- node server.js
With OAuth, first run "mcp-exposure login NAME --url URL" for each caller.`;

/** A caller with no header is one who has logged in, if one of that name has. */
async function atUrl(url: string, as: readonly string[] | undefined): Promise<Starter['principals']> {
  const loggedIn = (name: string): Promise<unknown> => readLogin({ name, url: withoutCredentials(url) });
  const names = unique((await storedLogins()).map(({ name }) => name));
  const given: Starter['principals'] = as
    ? principalsOf(as, 'headers')
    : Object.fromEntries(names.map((name) => [name, {}]));
  const principals: Starter['principals'] = {};
  for (const [name, own] of Object.entries(given)) {
    if (!own.headers && (await loggedIn(name))) principals[name] = { login: true };
    else if (as) principals[name] = own;
  }
  return principals;
}

/** Neither a URL's query nor a command's arguments are shown: an editor's file may hold a credential there. */
const listing = (servers: readonly EditorServer[]): string =>
  table(
    servers.map(({ name, file, url, command }, at) => [
      '',
      String(at + 1),
      name,
      file,
      url ? 'http' : (command?.[0] ?? ''),
    ]),
  ).trimEnd();

async function chosen(names: readonly string[] | undefined, signal: AbortSignal): Promise<EditorServer[]> {
  const servers = await findEditorServers('.');
  if (servers.length === 0) throw new SetupError(names ? 'There is no server in an mcp.json here.' : usage);
  const offer = `Your editors know these servers:\n${listing(servers)}`;
  if (!names && !canAsk())
    throw new SetupError(`${usage}\n${offer}\nTake one with --server NAME, or several as the callers.`);
  if (!names) await tell(offer);
  const wanted =
    names ??
    (await answerTo('Which one? Name several to check them as callers of one server: ', signal)).match(/[^\s,]+/g);
  if (!wanted) throw new SetupError(usage);
  return wanted.map((name) => {
    const found = servers.find((server) => server.name === name) ?? servers[Number(name) - 1];
    if (found) return found;
    throw new SetupError(
      `No mcp.json here has a server "${name}"${suggest(
        name,
        servers.map((server) => server.name),
      )}`,
    );
  });
}

/** Each entry is a caller, unless `--as` names the callers of one entry. */
function fromEditors(servers: readonly EditorServer[], as: readonly string[] | undefined): Starter {
  const [first, ...others] = servers;
  if (!first || !as) {
    const entries = servers.map(({ file, name }) => [name.replace(/[=:\s]+/g, '-'), { server: { file, name } }]);
    return { principals: Object.fromEntries(entries) };
  }
  if (others.length > 0) throw new SetupError('--as varies one server. Several servers are the callers themselves.');
  return {
    server: { file: first.file, name: first.name },
    principals: principalsOf(as, first.url ? 'headers' : 'env'),
  };
}

/** Fills in what the flags leave out, from this folder's logins and its editors' files. */
export async function starterFrom({ url, as, server, command }: Told, signal: AbortSignal): Promise<Starter> {
  if ([url, server, command[0]].filter((given) => given !== undefined).length > 1) throw new SetupError(usage);
  if (command.length > 0) {
    if (!as) throw new SetupError(usage);
    return { command, principals: principalsOf(as, 'env') };
  }
  const urls = url === undefined && !server ? unique((await storedLogins()).map((login) => login.url)) : [];
  if (urls.length > 1) throw new SetupError(`You have logged in to ${urls.join(' and ')}. Name one with --url.`);
  const known = url ?? urls[0];
  if (known === undefined) return fromEditors(await chosen(server, signal), as);
  const principals = await atUrl(known, as);
  if (Object.keys(principals).length === 0) throw new SetupError(usage);
  return { url: known, principals };
}

import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join, sep } from 'node:path';
import { parseEnv } from 'node:util';
import { dig, isObject, type JsonObject } from '@mcp-exposure/probe';
import { z } from 'zod';
import type { Secrets } from '../credentials/secrets.js';
import { pathFrom, readText, shownPath } from '../files.js';
import { KeyError, keyError, parseWith, suggest, within } from './problems.js';
import { parseData } from './read.js';
import { endpointKeys } from './schema.js';
import type { EndpointConfig, PrincipalConfig } from './types.js';
import { headersSchema } from './values.js';
import { expandVariables } from './variables.js';

const usualFiles = ['.vscode/mcp.json', '.cursor/mcp.json', '.mcp.json', 'mcp.json'];

/** Most editors' key, VS Code's, and VS Code's in a settings file. */
const sections = [['mcpServers'], ['servers'], ['mcp', 'servers']];

// The file belongs to another program, so keys that we do not know are left alone.
const entrySchema = z.object({ ...endpointKeys, headers: headersSchema.optional(), envFile: z.string().optional() });

export type ServerEntry = EndpointConfig & { headers?: Record<string, string> };

/** A server in an editor's file, with its URL or command as written there. */
export interface EditorServer {
  file: string;
  name: string;
  url?: string;
  command?: string[];
}

async function entriesOf(path: string): Promise<{ at: string[]; name: string; entry: JsonObject }[]> {
  const data = parseData(await readText(path), path);
  return sections.flatMap((section) => {
    const servers = dig(data, ...section);
    return Object.entries(isObject(servers) ? servers : {}).flatMap(([name, entry]) => {
      if (!isObject(entry)) return [];
      // Windsurf and Gemini have names of their own for the URL.
      const { httpUrl, serverUrl, url = httpUrl ?? serverUrl } = entry;
      return { at: [...section, name], name, entry: without({ ...entry, url }, (_key, value) => value === null) };
    });
  });
}

const without = (settings: JsonObject, goes: (key: string, value: unknown) => boolean): JsonObject =>
  Object.fromEntries(Object.entries(settings).filter(([key, value]) => !goes(key, value)));

/** The servers that a project's editors know. A file that cannot be read offers none. */
export async function findEditorServers(directory: string): Promise<EditorServer[]> {
  const found: EditorServer[] = [];
  for (const file of usualFiles.filter((name) => existsSync(join(directory, name)))) {
    for (const { name, entry } of await entriesOf(join(directory, file)).catch(() => [])) {
      const { url, command, args = [], disabled } = entry;
      if (disabled === true) continue;
      if (typeof url === 'string') found.push({ file, name, url });
      else if (command) found.push({ file, name, command: [command, args].flat().map(String) });
    }
  }
  return found;
}

/** The project's root. A file for all projects, such as `~/.cursor/mcp.json`, serves the config's. */
function workspaceOf(path: string, directory: string): string {
  const folder = dirname(path);
  if (!/^\.(vscode|cursor|gemini|roo)$/.test(basename(folder))) return folder;
  return dirname(folder) === homedir() ? directory : dirname(folder);
}

/** Reads one entry of an editor's file. Only what `own` leaves of that entry needs its variables set. */
export async function readServerEntry(
  { file, name }: { file: string; name: string },
  own: PrincipalConfig,
  directory: string,
  secrets: Secrets,
): Promise<ServerEntry> {
  const path = pathFrom(directory, file);
  const entries = await entriesOf(path);
  const workspace = workspaceOf(path, directory);
  const builtIn = {
    workspaceFolder: workspace,
    workspaceRoot: workspace,
    workspaceFolderBasename: basename(workspace),
    cwd: workspace,
    userHome: homedir(),
    pathSeparator: sep,
    '/': sep,
  };
  return within(shownPath(path), async () => {
    const found = entries.find((entry) => entry.name === name);
    const names = entries.map((entry) => entry.name);
    if (names.length === 0) throw keyError([], 'has no entries under "servers" or "mcpServers"');
    if (!found) throw keyError([], `has no entry "${name}"${suggest(name, names)}`);
    const { at, entry } = found;
    const { value, problems } = expandVariables(needed(entry, own), secrets, at, new Map(Object.entries(builtIn)));
    if (problems.length > 0) throw new KeyError(problems);
    const { envFile, ...server } = parseWith(entrySchema, value, at);
    if (!server.command && !server.url) throw keyError(at, 'has neither a url nor a command');
    if (!server.command) return server;
    const fromFile = envFile && parseEnv(await readText(pathFrom(workspace, envFile), true));
    const env = { ...(fromFile as Record<string, string> | undefined), ...server.env };
    return { ...server, env, cwd: pathFrom(workspace, server.cwd ?? '.') };
  });
}

function needed({ url, command, args, cwd, envFile, headers, env }: JsonObject, own: PrincipalConfig): JsonObject {
  const ownHeaders = [...Object.keys(own.headers ?? {}), own.token || own.oauth || own.login ? 'authorization' : ''];
  const isOwnHeader = (header: string): boolean =>
    typeof own.headers === 'function' || ownHeaders.some((name) => name.toLowerCase() === header.toLowerCase());
  return {
    ...{ url, command, args, cwd, envFile },
    headers: isObject(headers) ? without(headers, isOwnHeader) : headers,
    // VS Code writes `null` for a variable that it does not pass on.
    env: isObject(env) ? without(env, (key, value) => value === null || Object.hasOwn(own.env ?? {}, key)) : env,
  };
}

import { homedir } from 'node:os';
import { dirname, resolve } from 'node:path';
import { z } from 'zod';
import type { Secrets } from '../credentials/secrets.js';
import { readText, shownPath } from '../files.js';
import { keyError, parseWith, suggest, within } from './problems.js';
import { parseData } from './read.js';
import { endpointKeys } from './schema.js';
import type { EndpointConfig } from './types.js';
import { headersSchema } from './values.js';
import { expandVariables } from './variables.js';

// The file belongs to another program, so keys that we do not know are left alone.
const fileSchema = z.object({ mcpServers: z.record(z.string(), z.unknown()) });
const entrySchema = z.object({ ...endpointKeys, headers: headersSchema.optional() });

export type ServerEntry = EndpointConfig & { headers?: Record<string, string> };

/** Reads one entry of an `mcpServers` file. Only that entry's variables need to be set. */
export async function readServerEntry(
  { file, name }: { file: string; name: string },
  directory: string,
  secrets: Secrets,
): Promise<ServerEntry> {
  const path = resolve(directory, file.replace(/^~(?=[/\\])/, homedir));
  const data = parseData(await readText(path), path);
  return within(shownPath(path), () => {
    const { mcpServers } = parseWith(fileSchema, data);
    if (!Object.hasOwn(mcpServers, name))
      throw keyError(['mcpServers'], `has no entry "${name}"${suggest(name, Object.keys(mcpServers))}`);
    const at = ['mcpServers', name];
    const entry = parseWith(entrySchema, expandVariables(mcpServers[name], secrets, at), at);
    return entry.command ? { ...entry, cwd: resolve(dirname(path), entry.cwd ?? '.') } : entry;
  });
}

import { closeSync, openSync, writeSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Audit } from '@mcp-exposure/adapter/filter';
import type { Loaded } from './config/load.js';
import { messageOf, refuse } from './config/problems.js';

/** Appends a line of JSON for each decision, before the caller has its answer. Only the file's owner may read it. */
export function openAudit({ config, directory, locate }: Loaded): { write: Audit; close(): void } | undefined {
  if (config.audit === undefined) return undefined;
  let file: number | undefined;
  try {
    file = openSync(resolve(directory, config.audit), 'a', 0o600);
  } catch (error) {
    refuse([{ path: ['audit'], cause: messageOf(error) }], locate);
  }
  return {
    write: (event) => file !== undefined && writeSync(file, `${JSON.stringify(event)}\n`),
    close() {
      if (file !== undefined) closeSync(file);
      file = undefined;
    },
  };
}

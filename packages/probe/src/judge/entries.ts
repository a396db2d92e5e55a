import { isObject, type JsonObject, members } from '../model/json.js';
import type { Observation } from '../model/observation.js';
import { payloadsOf, succeeded } from './answer.js';

/** What a tool's result says of other tools, as a list would have it. An entry has more than a name, which an echo has too. */
export function toolEntries(answer: Observation): Map<string, JsonObject> {
  const entries = new Map<string, JsonObject>();
  for (const [, entry] of succeeded(answer) ? members(payloadsOf(answer)) : []) {
    if (!isObject(entry)) continue;
    const name = [entry.name, entry.tool_name, entry.toolName, entry.tool].find((it) => typeof it === 'string');
    const inputSchema = [entry.inputSchema, entry.input_schema, entry.parameters, entry.schema].find(isObject);
    if (name && !/\s/.test(name) && (inputSchema || typeof entry.description === 'string'))
      entries.set(name, { ...entry, name, ...(inputSchema && { inputSchema }) });
  }
  return entries;
}

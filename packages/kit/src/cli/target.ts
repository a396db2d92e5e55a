import { resolve } from 'node:path';
import { isObject, SetupError } from '@mcp-exposure/probe';
import { type CheckOptions, loadWith } from '../check.js';
import { type Loaded, type Source, sourceOf } from '../config/load.js';
import { findConfig } from '../config/read.js';
import { untilAborted } from '../deadline.js';
import type { Invocation } from './invocation.js';

/** The flags that say what to connect to. */
export interface TargetFlags {
  config?: string;
  url?: string;
  as?: string[];
  rate?: number;
}

const forms = {
  headers: { setting: /^([^:=\s]+)\s*:\s*(\S.*)$/s, example: "'viewer=Authorization: Bearer ${TOKEN}'" },
  env: { setting: /^(\w+)=(.*)$/s, example: "'viewer=READ_ONLY=true'" },
};

export type FlagPrincipals = Record<string, Partial<Record<keyof typeof forms, Record<string, string>>>>;

/** A name may come again with another setting, or alone for a caller with none. No error quotes a value. */
export function principalsOf(flags: readonly string[], key: keyof typeof forms): FlagPrincipals {
  const { setting, example } = forms[key];
  const settings = new Map<string, Map<string, string>>();
  for (const [index, flag] of flags.entries()) {
    const [, name, rest = ''] = /^\s*([^=:\s]+)\s*(?:=\s*(.*))?$/s.exec(flag) ?? [];
    const [, field, value = ''] = setting.exec(rest) ?? [];
    if (!name || (rest && !field))
      throw new SetupError(`--as number ${index + 1} should look like ${example}, in single quotes.`);
    if (key === 'headers' && /^(bearer|basic)\s*$/i.test(value))
      throw new SetupError(`--as ${name} has no token after "${value.trim()}". Is its variable set?`);
    const own = settings.get(name) ?? new Map<string, string>();
    if (field && own.has(field))
      throw new SetupError(`--as ${name} sets ${field} twice. Give each caller its own name.`);
    settings.set(name, field ? own.set(field, value) : own);
  }
  return Object.fromEntries(
    [...settings].map(([name, own]) => [name, own.size > 0 ? { [key]: Object.fromEntries(own) } : {}]),
  );
}

export const loadTarget = (flags: TargetFlags & CheckOptions, { secrets, signal }: Invocation): Promise<Loaded> =>
  untilAborted(async () => loadWith(await targetOf(flags), flags, secrets), signal);

/** `--url` with `--as` needs no config. Otherwise each replaces its part of the config. */
async function targetOf({ config, url, as }: TargetFlags): Promise<Source> {
  const given = { ...(url !== undefined && { url }), ...(as && { principals: principalsOf(as, 'headers') }) };
  const overridden = Object.keys(given);
  if (config === undefined && url !== undefined && as)
    return { value: given, label: 'command line', stem: resolve('mcp-exposure'), overridden };
  const source = await sourceOf(config ?? findConfig());
  return isObject(source.value) ? { ...source, value: { ...source.value, ...given }, overridden } : source;
}

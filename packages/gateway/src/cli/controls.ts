import { findMistake } from '@mcp-exposure/adapter/filter';
import { ConfigError } from '../config/problems.js';
import type { Core } from '../core.js';
import { CAPABLE, survey } from '../policy/survey.js';

export async function status({ filter }: Core): Promise<string> {
  const { paused, off } = await filter.state.controls.settings();
  return `${paused ? 'Paused' : 'Not paused'}. Switched off: ${off.map((name) => JSON.stringify(name)).join(', ') || 'nothing'}.\n`;
}

/** A misspelt name would switch nothing off. While the upstream is down, a name is taken as it is. */
export async function assertTools(core: Core, names: string[]): Promise<void> {
  const pattern = names.find((name) => name.includes('*'));
  if (pattern)
    throw new ConfigError(`A switch takes a tool's name, and "${pattern}" is a pattern. Put that under deny.`);
  const entries = [];
  for (const route of core.current().callers.routes) {
    const catalog = await survey(core.connections, route, ['tool'], CAPABLE).catch(() => undefined);
    if (!catalog) return;
    entries.push(...(await catalog.entries('tool')));
  }
  for (const name of names) {
    const mistake = findMistake(name, entries, { literal: true });
    if (typeof mistake === 'object')
      throw new ConfigError(`No tool is called "${name}". Did you mean "${mistake.meant}"?`);
    if (mistake) process.stderr.write(`The upstream lists no tool "${name}" now. The switch will hold once it does.\n`);
  }
}

import { dirname, relative, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { MatrixRow, Ownership, Surveyed } from '@mcp-exposure/probe';
import { stringify } from 'yaml';
import type { Config, PrincipalConfig } from '../config/types.js';
import { printable } from '../reporters/index.js';
import { surfaces } from '../select.js';
import type { FlagPrincipals } from './target.js';

/** The config that `init` writes. */
export interface Starter extends Pick<Config, 'url' | 'server' | 'cwd' | 'calls' | 'rate'> {
  command?: string[];
  principals: Record<string, FlagPrincipals[string] & Pick<PrincipalConfig, 'login' | 'server'>>;
}

const yaml = (value: unknown): string => stringify(value, { lineWidth: 0, nullStr: '' });

/** The schema where the kit is installed in this project, and otherwise where it would be. */
function schemaPath(file: string): string {
  const installed = fileURLToPath(new URL('../../schema.json', import.meta.url));
  const inProject = relative('.', installed).startsWith('node_modules');
  const path = relative(dirname(file), inProject ? installed : 'node_modules/mcp-exposure/schema.json');
  return path.replaceAll(sep, '/').replace(/^(?!\.)/, './');
}

/** A few of the names hidden from a principal, as lines to uncomment. */
function hiddenHint(principal: string, matrix: readonly MatrixRow[]): string {
  const lines = surfaces.flatMap((surface) => {
    const hidden = matrix.filter((row) => row.surface === surface && !row.visibleTo.includes(principal));
    const names = hidden.slice(0, 5).map(({ name }) => JSON.stringify(name));
    return names.length > 0 ? `  #   ${surface}: [${printable(names.join(', '))}]\n` : [];
  });
  return lines.length > 0 ? `  # hidden:\n${lines.join('')}` : '';
}

/** What seems to be a principal's own, as lines to uncomment. `${…}` in a config would be read from the environment. */
function ownershipHint({ tenant, owns }: Ownership = { owns: [] }): string {
  const quoted = (value: string): string => printable(JSON.stringify(value.replaceAll('${', () => '$${')));
  return [
    ...(tenant ? [`tenant: ${quoted(tenant)}`] : []),
    ...(owns.length > 0 ? [`owns: [${owns.map(quoted).join(', ')}]`] : []),
  ]
    .map((line) => `  # ${line}\n`)
    .join('');
}

export function starterConfig(
  { principals, calls, rate, ...endpoint }: Starter,
  { matrix, ownership }: Surveyed & { ownership: Record<string, Ownership> },
  file: string,
): string {
  const callers = Object.entries(principals).map(
    ([name, own]) =>
      yaml({ [name]: Object.keys(own).length > 0 ? own : null }) +
      ownershipHint(ownership[name]) +
      hiddenHint(name, matrix),
  );
  return `# yaml-language-server: $schema=${schemaPath(file)}
version: 1
${Object.values(endpoint).some(Boolean) ? yaml(endpoint) : ''}
# The callers. Credentials are read from the environment, so this file can be committed.
# What one caller lists and another does not is checked. "hidden" and "visible" add what you expect.
# Callers of different "tenant"s share nothing private, and only a caller who "owns" a text may receive it.
principals:
${callers.join('').replace(/^(?=.)/gm, '  ')}
# On a broken server a hidden tool really runs, so by default only read-only tools are called.
# "invalid" adds calls that lack a required argument. "all" adds valid calls.
${calls ? `calls: ${calls}` : '# calls: invalid'}

# Naming a tool here permits calling it, with these arguments.
# arguments:
#   billing_export: { month: jan }

# Tools that you accept are never called. They warn, and never pass.
# untried: { tools: ["user_*"], reason: shared staging }

# Whether a refusal may admit that a hidden tool exists (explain) or not (conceal).
# disclosure: { tools: explain }

# Requests a second, for a server that others use.
${rate ? `rate: ${rate}` : '# rate: 20'}
`;
}

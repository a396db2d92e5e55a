import { withoutHiddenResources } from '../filter/answers.js';
import { siteInfo } from '../filter/site-info.js';
import { assertMirroredArguments } from '../protocol/mirrored.js';
import { countAbilities, describe, discover, reach } from './abilities.js';
import { DISCOVER_TOOL, EXECUTE_TOOL, GET_INFO_TOOL, SITE_INFO } from './builtins.js';
import { intercept } from './invoke.js';
import type { ContentBlock } from './registry/content.js';
import type { AbilityEntry } from './registry/entries.js';
import { toExecuted, toResult } from './results.js';
import { runAbility, validInput } from './run.js';
import type { Turn } from './turn.js';

type Arguments = Record<string, unknown>;

/** `observed` runs work inside the interceptors. A withheld ability is refused before that. */
type Builtin = (turn: Turn, input: Arguments, observed: (work: () => unknown) => Promise<unknown>) => Promise<unknown>;

const BUILTINS = new Map<AbilityEntry, Builtin>([
  [SITE_INFO, (turn, _, observed) => observed(() => describeSite(turn))],
  [DISCOVER_TOOL, (turn, _, observed) => observed(() => discover(turn))],
  [
    GET_INFO_TOOL,
    async (turn, input, observed) => {
      const entry = await reach(turn, input.ability_name as string, 'get_info');
      return observed(() => describe(entry));
    },
  ],
]);

export async function callTool(turn: Turn): Promise<object> {
  const { incoming } = turn;
  const { name, arguments: given = {} } = incoming.params;
  const entry = turn.entry as AbilityEntry;
  if (incoming.modern && incoming.headers) assertMirroredArguments(incoming.headers, entry.mirrored, given);

  if (entry === EXECUTE_TOOL) {
    const { ability_name, parameters } = await validInput(entry, given, name);
    const target = await reach(turn, ability_name as string, 'execute');
    const returned = await runAbility(turn, target, parameters as Arguments, 'ability');
    // The envelope repeats the blocks as data, where the filter would not know them.
    const { content } = await withoutHiddenResources(turn.caller, { content: returned.blocks });
    return toExecuted({ ...returned, blocks: content as ContentBlock[] | undefined });
  }
  const builtin = BUILTINS.get(entry);
  if (!builtin) return toResult(await runAbility(turn, entry, given, 'tool'), entry);
  const input = await validInput(entry, given, name);
  const data = await builtin(turn, input, (work) => intercept(turn, { kind: 'tool', name, input }, work));
  return toResult({ data }, entry);
}

async function describeSite(turn: Turn): Promise<object> {
  const { name, description } = turn.runtime.server;
  return { name, description, ...(await siteInfo(turn.caller)), abilities: await countAbilities(turn) };
}

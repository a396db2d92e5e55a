import type { Survey } from '../collect/survey.js';
import { validationFor } from '../collect/validation.js';
import type { Coverage } from '../model/result.js';
import { type Caller, KINDS, SURFACE_OF } from '../survey/model.js';
import { acceptedUntried } from '../survey/safety.js';

/** The hidden tools and abilities that write, and that `calls: invalid` would try. */
export interface Writers {
  tools: number;
  /** Whether a read-only tool refused a call that lacked a required argument. Absent if there is none to ask. */
  validates?: boolean;
}

/** That things are hidden from the anonymous caller whom the kit adds, or from one who cannot log in, proves little. */
const counts = ({ principal, admitted }: Caller): boolean => !principal.added && admitted;

export function noCoverage(): Coverage {
  const none = (): Coverage['tools'] => ({ hidden: 0, tried: 0 });
  return { tools: none(), prompts: none(), resources: none(), abilities: none() };
}

/** An item counts as tried once it is decided for every principal from whom it is hidden. */
export function coverageOf(survey: Survey): Coverage {
  const coverage = noCoverage();
  const callers = survey.callers.filter(counts);
  for (const item of KINDS.flatMap((kind) => [...survey.items[kind].values()])) {
    const from = callers.filter((caller) => survey.hiddenFrom(caller, item.kind).has(item.name));
    if (from.length === 0) continue;
    const surface = coverage[SURFACE_OF[item.kind]];
    surface.hidden++;
    if (from.every(({ principal }) => survey.memory.tried.get(item)?.has(principal))) surface.tried++;
  }
  return coverage;
}

/** What `calls: invalid` would add, if anything. With `learn`, a read-only tool is called to see it validate. */
export async function writersOf(survey: Survey, learn: boolean): Promise<Writers | undefined> {
  const held = [...survey.hidden('tool', 'ability'), ...survey.catalogued].filter(({ item }) => {
    const { calls, invalid } = survey.usage(item);
    return calls === 'none' && invalid.length > 0 && !acceptedUntried(survey.plan, item);
  });
  const [first] = held;
  if (!first) return undefined;
  const validation = learn ? await validationFor(survey, first.item.kind, first.caller) : undefined;
  return {
    tools: new Set(held.map(({ item }) => item)).size,
    validates: validation && validation.sample !== undefined,
  };
}

import {
  alike,
  type Caller,
  dig,
  elements,
  type Hints,
  hintsOf,
  type Item,
  inputSchemaOf,
  isAbilityTool,
  type JsonObject,
  type McpRequest,
  type Reply,
  type Survey,
  showsContent,
  strings,
  succeeded,
  textOf,
  toolEntries,
  wordsOf,
} from '@mcp-exposure/probe';

/** A visible tool that may reach other tools. */
export interface Door extends Hints {
  item: Item;
  request(name: string, input?: JsonObject): McpRequest;
}

/** What a door does with a tool's name. A search answers an unknown name with a result, and the others with an error. */
export type Behaviour = 'runs' | 'describes' | 'searches' | 'nothing' | { unseen: string };

const LIKELY_TRIED = 8;
const UNLIKELY_TRIED = 1;
const MODELS_TRIED = 3;
const SENTENCE = 16;

/** The tools of a caller's that could take another's name, the likeliest first. */
export function doorsOf(survey: Survey, caller: Caller): Door[] {
  const { tool: tools } = survey.items;
  const listed = [...tools.values()].filter(({ listers }) => listers.includes(caller));
  const doors = listed.map((item): Door => {
    const hints = hintsOf(item);
    const request = (name: string, input?: JsonObject): McpRequest => {
      const usage = survey.usage(item);
      return usage.request(item.name, { ...usage.valid, ...hints.slot?.fill(name, input) });
    };
    return { ...hints, item, request };
  });
  const offersTools = ({ slot }: Door): boolean => slot?.choices.some((choice) => tools.has(choice)) ?? false;
  const promise = (door: Door): number =>
    4 * Number(door.runs || offersTools(door)) +
    2 * Number(door.slot?.carries !== undefined || (door.looksUp && door.named)) +
    Number(door.looksUp);
  const open = doors.filter(
    (door) => !door.activates && (door.item.readOnly || survey.usage(door.item).calls === 'valid'),
  );
  const unlikely = open.filter(
    (door) =>
      promise(door) === 0 && door.item.readOnly && door.slot?.choices.length === 0 && !/\bid\b/.test(door.slot.key),
  );
  return [
    ...open
      .filter((door) => promise(door) > 0)
      .sort((a, b) => promise(b) - promise(a))
      .slice(0, LIKELY_TRIED),
    ...unlikely.slice(0, UNLIKELY_TRIED),
  ];
}

/** Whether an answer holds an item's entry or its description, and not just its name. */
export function describes(reply: Reply, { name, definition }: Item): boolean {
  const description = String(definition?.description ?? '');
  const text = textOf(reply);
  return (
    toolEntries(reply).has(name) ||
    (description.length >= SENTENCE && text.includes(description) && text.includes(name))
  );
}

/** Whether an answer has every word of a tool's own result, however it wraps them, where the decoy's has not. */
function wraps(real: Reply, missing: Reply, direct: Reply): boolean {
  const holds = (reply: Reply): boolean => {
    const words = wordsOf(textOf(reply));
    return [...wordsOf(strings(dig(direct.response, 'result', 'content')).join(' '))].every(
      (word) => !word || word === 'text' || words.has(word),
    );
  };
  return holds(real) && !holds(missing);
}

/** A read-only tool that works for the caller, with its answer unless only a search shows it. */
async function modelFor(survey: Survey, caller: Caller): Promise<{ item: Item; direct?: Reply } | undefined> {
  const required = (item: Item): number => elements(dig(inputSchemaOf(item.definition), 'required')).length;
  const ordinary = (item: Item): boolean => {
    const { runs, looksUp, activates, slot } = hintsOf(item);
    return item.readOnly && !(runs || looksUp || activates || slot?.carries || isAbilityTool(survey.plan, item));
  };
  const own = [...survey.items.tool.values()]
    .filter(
      ({ name, listers }) =>
        listers.some(({ principal }) => principal === caller.principal) && !survey.hiddenFrom(caller, 'tool').has(name),
    )
    .filter(ordinary)
    .sort((a, b) => required(a) - required(b));
  for (const item of own.filter(({ listers }) => listers.includes(caller)).slice(0, MODELS_TRIED)) {
    const direct = await survey.use(caller, item);
    if (succeeded(direct)) return { item, direct };
  }
  const item = own.find(({ listers }) => !listers.includes(caller));
  return item && { item };
}

/** Gives a door the name of a tool that the caller may use, then a name that does not exist, and compares. */
export async function behaviourOf(survey: Survey, caller: Caller, door: Door): Promise<Behaviour> {
  if (!door.slot) return door.looksUp ? 'searches' : 'nothing';
  const suggested = door.runs ? 'runs' : door.looksUp && door.named ? 'searches' : 'nothing';
  const model = await modelFor(survey, caller);
  if (!model) return suggested;
  const { item, direct } = model;
  const ask = (name: string): Promise<Reply> => survey.ask(caller, door.request(name, survey.usage(item).valid));

  const real = await ask(item.name);
  if (real.failure) return { unseen: real.failure };
  // Some take only the tools behind them. The owner's control will show whether this one does.
  if (!succeeded(real)) return suggested;
  const [decoy = ''] = survey.decoys(caller, item, 1);
  const missing = await ask(decoy);
  if (missing.failure) return { unseen: missing.failure };
  if (alike(real, missing, [item.name, decoy])) return suggested;

  if (direct && (alike(real, direct) || showsContent(real, missing, direct) || wraps(real, missing, direct)))
    return 'runs';
  // An answer about one tool need not repeat its name.
  const description = String(item.definition?.description ?? '');
  const quotes = textOf(real).includes(description) && !textOf(missing).includes(description);
  if (quotes || describes(real, item)) return succeeded(missing) ? 'searches' : 'describes';
  return door.slot.carries && (!succeeded(missing) || !direct) ? 'runs' : suggested;
}

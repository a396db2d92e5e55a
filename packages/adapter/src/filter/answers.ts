import { INVALID_PARAMS } from '../protocol/errors.js';
import type { Json, Method } from '../protocol/methods.js';
import { readPages } from '../protocol/pages.js';
import type { Caller } from './caller.js';
import type { Entry } from './catalog.js';
import { instructionsFor } from './counts.js';
import { ownsTask } from './handles.js';
import { invalidCursor } from './lists.js';
import { asDirectory } from './names.js';
import { lookUpUris, withoutWithheld } from './uris.js';

/** A request that has passed the gates. */
export interface Passed {
  caller: Caller;
  params: Json;
  entry?: Entry;
  waitMs: number;
  /** Gets the server's answer, with these params in place of the request's. */
  ask(params?: Json): Promise<Json>;
}

/** Takes out of an answer what the caller may not know. Nothing means that the named thing is to be missing. */
type Reveal = (passed: Passed) => Promise<Json | undefined>;

const MAX_COMPLETIONS = 100;

/** By what the table of methods says that an answer reveals. */
export const ANSWERS: Record<NonNullable<Method['reveals']>, Reveal> = {
  async instructions({ caller, ask, waitMs }) {
    const result = await ask();
    const instructions = await instructionsFor(result.instructions, caller, waitMs);
    return instructions ? { ...result, instructions } : result;
  },

  content: async ({ caller, params, ask }) => withoutHiddenResources(caller, await ask(), params.uri),

  async completions({ caller, params, entry, ask }) {
    const result = await ask();
    const { values = [], total, hasMore } = Object(result.completion) as Completion;
    const { argument, context } = params as { argument?: { name: string }; context?: { arguments?: object } };
    const template = entry?.template;
    const uriOf = (value: string): string =>
      template?.expand({ ...context?.arguments, [`${argument?.name}`]: value }) ?? '';
    // A suggestion that leads to a withheld URI would name it, and a total that goes beyond them would count it.
    const kept = template ? await withoutWithheld(caller, values, uriOf, { under: entry }) : values;
    const known =
      total === undefined || (template && total > values.length) ? undefined : total - values.length + kept.length;
    const more = kept.length > MAX_COMPLETIONS || hasMore;
    return { ...result, completion: { values: kept.slice(0, MAX_COMPLETIONS), total: known, hasMore: more } };
  },

  tasks: (passed) =>
    wholeList(passed, 'tasks', (tasks) => keepEach(tasks, ({ taskId }) => ownsTask(passed.caller, taskId))),

  skills: (passed) => wholeList(passed, 'skills', (skills) => readableSkills(passed.caller, skills)),

  async skill({ caller, ask }) {
    const result = await ask().catch(asMissing);
    return result && (await readableSkills(caller, [Object(result.skill)])).length > 0 ? result : undefined;
  },

  async children(passed) {
    const uriOf = ({ uri, mimeType }: Json): string =>
      mimeType === 'inode/directory' ? asDirectory(`${uri}`) : `${uri}`;
    if (passed.params.cursor !== undefined) throw invalidCursor();
    const result = await wholeList(passed, 'resources', (all) =>
      withoutWithheld(passed.caller, all, uriOf, { unclaimed: true }),
    ).catch(asMissing);
    // A directory that holds only hidden things is not there for this caller.
    return (result?.resources as unknown[] | undefined)?.length ? result : undefined;
  },
};

interface Completion {
  values?: string[];
  total?: number;
  hasMore?: boolean;
}

/** Where the server itself has no such thing, its words give way to those that a hidden one gets. */
function asMissing(error: unknown): undefined {
  if (Object(error).code === INVALID_PARAMS) return undefined;
  throw error;
}

/** One page with all of it, since the server's own pages would have holes, and its cursors would name other people's. */
async function wholeList(
  { params, ask }: Passed,
  member: string,
  keep: (all: Json[]) => Promise<Json[]>,
): Promise<Json> {
  if (params.cursor !== undefined) throw invalidCursor();
  const { values, rest } = await readPages(member, (cursor) => ask(cursor ? { ...params, cursor } : params));
  return { ...rest, [member]: await keep(values) };
}

async function keepEach<T>(values: readonly T[], test: (value: T) => Promise<boolean>): Promise<T[]> {
  const verdicts = await Promise.all(values.map(test));
  return values.filter((_, index) => verdicts[index]);
}

/** A skill's entry holds its front matter and names all its files, so it needs every one of them. */
async function readableSkills(caller: Caller, skills: Json[]): Promise<Json[]> {
  const files = skills.map((skill) => [skill, ...arrayIn(skill.resources)].map(({ uri }) => String(uri)));
  const uris = [...new Set(files.flat())];
  const lookups = new Map(
    (await lookUpUris(caller, uris, { unclaimed: true })).map((lookup, index) => [uris[index], lookup]),
  );
  return skills.filter((_, index) => {
    const own = files[index] as string[];
    return lookups.get(own[0])?.entry && own.every((uri) => !lookups.get(uri)?.withheld);
  });
}

function arrayIn(value: unknown): Json[] {
  return Array.isArray(value) ? value : [];
}

/** Where the results of calls, prompts and reads hold a resource's URI. */
const URI_IN: Record<string, (part: Json) => unknown> = {
  content: (block) =>
    block.type === 'resource_link' ? block.uri : block.type === 'resource' && Object(block.resource).uri,
  messages: (message) => URI_IN.content?.(Object(message.content)),
  contents: ({ uri }) => uri,
};

/** Drops the links to the server's hidden resources, and embedded copies of them. A link to anywhere else stays. */
export async function withoutHiddenResources(caller: Caller, result: Json, judged?: unknown): Promise<Json> {
  let shown = result;
  for (const [member, uriIn] of Object.entries(URI_IN)) {
    const parts = arrayIn(result[member]);
    const uriOf = (part: Json): string => uriIn(Object(part)) as string;
    const naming = parts.filter((part) => typeof uriOf(part) === 'string' && uriOf(part) !== judged);
    if (naming.length === 0) continue;
    const hidden = new Set(naming);
    const passed = await withoutWithheld(caller, naming, uriOf);
    for (const part of (await caller.catalog.permitted?.(passed, uriOf)) ?? passed) hidden.delete(part);
    shown = { ...shown, [member]: parts.filter((part) => !hidden.has(part)) };
  }
  // A finished task carries its call's result.
  const inner = result.taskId !== undefined && result.result;
  return inner ? { ...shown, result: await withoutHiddenResources(caller, inner as Json) } : shown;
}

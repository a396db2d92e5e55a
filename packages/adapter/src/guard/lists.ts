import { visibleTo } from '../filter/gates.js';
import type { Caller } from '../policy/policy.js';
import type { Item } from '../policy/visibility.js';
import { type Entry, enabled } from './catalog.js';
import { createUriJudge } from './resources.js';
import type { Guarded, Json } from './sdk.js';
import { showingOnly } from './view.js';

// The view narrows what the SDK's own handlers list. Answers are filtered as well, since a server may have its own.

type Run = () => Promise<Json>;

export async function listItems(
  { mcp, catalog, rules }: Guarded,
  caller: Caller,
  [kind, member, key]: [Item['kind'], string, string],
  run: Run,
): Promise<Json> {
  const registered = catalog.registered(kind);
  const visible = await visibleTo(enabled(registered), caller);
  const result = await showingOnly(mcp, visible, run);
  const names = new Set<unknown>(visible.map(({ item }) => item.name));
  const listed = result[member] as Json[];

  const known = new Set<unknown>(registered.map(({ item }) => item.name));
  const stray = listed.find((one) => !known.has(one[key]));
  if (stray) {
    const message = `The ${kind} "${stray[key]}" is not registered with the McpServer, so guard() does not serve it.`;
    rules.log({ level: 'error', event: 'unregistered_item', message });
  }
  return { ...result, [member]: listed.filter((one) => names.has(one[key])) };
}

export async function listResources({ mcp, catalog }: Guarded, caller: Caller, run: Run): Promise<Json> {
  const visible = await visibleTo(enabled(catalog.registered('resource', 'template')), caller);
  const result = await showingOnly(mcp, visible, run);
  const fixed = new Set(visible.map(({ item }) => item.name));
  const { mayKnow } = createUriJudge(catalog, caller);
  const resources = await keep(result.resources as { uri: string }[], ({ uri }) => fixed.has(uri) || mayKnow(uri));
  return { ...result, resources };
}

/** Drops the suggestions that would complete a visible template to a hidden URI. */
export async function filterCompletion(
  { catalog }: Guarded,
  caller: Caller,
  { registration }: Entry,
  params: Json,
  result: Json,
): Promise<Json> {
  const template = registration.resourceTemplate?.uriTemplate;
  if (!template) return result;
  const { argument, context } = params as { argument: { name: string }; context?: { arguments?: Json } };
  const completion = result.completion as { values: string[]; total?: number };
  const { mayKnow } = createUriJudge(catalog, caller);
  const values = await keep(completion.values, (value) => {
    const variables = { ...context?.arguments, [argument.name]: value };
    return template.variableNames.some((name) => !(name in variables)) || mayKnow(template.expand(variables));
  });
  const total = completion.total && completion.total - (completion.values.length - values.length);
  return { ...result, completion: { ...completion, values, total } };
}

async function keep<T>(values: T[], test: (value: T) => boolean | Promise<boolean>): Promise<T[]> {
  const verdicts = await Promise.all(values.map(test));
  return values.filter((_, index) => verdicts[index]);
}

import type { Caller } from '../filter/caller.js';
import { visibleAmong } from '../filter/gates.js';
import type { Json } from '../protocol/methods.js';
import type { Registries } from './internals.js';

const ONLY = 'mcp-exposure/templates';
const wrapped = new WeakSet<object>();

/**
 * An `McpServer` runs every template's `list` for `resources/list`. This gives the `_meta` with which it runs only
 * those that the caller sees, so that a hidden one can neither add to the answer, slow it nor fail it.
 */
export async function listOnly(registries: Registries, caller: Caller): Promise<Json> {
  for (const registration of Object.values(registries.template)) {
    const template = registration.resourceTemplate;
    const list = template?.listCallback;
    if (!list || wrapped.has(template)) continue;
    function listCallback(context: Json): unknown {
      const only: string[] | undefined = Object(Object(context.mcpReq ?? context)._meta)[ONLY];
      return only && !only.includes(String(template?.uriTemplate)) ? { resources: [] } : list?.(context);
    }
    // The template itself may be shared with other servers.
    const standIn = Object.create(template, { listCallback: { value: listCallback } });
    wrapped.add(standIn);
    registration.resourceTemplate = standIn;
  }
  const visible = await visibleAmong(await caller.catalog.entries('template'), caller);
  return { [ONLY]: visible.map(({ item }) => item.name) };
}

const texts = new WeakMap<object, string>();

/** Serializes a tool's definition once, since doing so for every list would be most of what a list costs. */
export function prepared<T extends object>(definition: T): T {
  texts.set(definition, JSON.stringify(definition));
  return definition;
}

/** `JSON.stringify` for a JSON-RPC message, which reuses the text of prepared tools. */
export function serialize(message: object): string {
  const { result, ...envelope } = message as { result?: { tools?: unknown } };
  if (!Array.isArray(result?.tools)) return JSON.stringify(message);

  const { tools, ...rest } = result;
  const list = (tools as object[]).map((tool) => texts.get(tool) ?? JSON.stringify(tool)).join(',');
  const ending = ']}}';
  return JSON.stringify({ ...envelope, result: { ...rest, tools: [] } }).slice(0, -ending.length) + list + ending;
}

import type { JsonSchema } from './schema-types.js';

export const CONFIRM_TOKEN = 'confirm_token';

const TOKEN = { type: 'string', description: 'Leave out to get a preview. Then repeat the call with its token.' };

const PREVIEW = {
  type: 'object',
  properties: {
    requires_confirmation: { const: true },
    [CONFIRM_TOKEN]: { type: 'string' },
    expires_in_seconds: { type: 'number' },
    action: { type: 'string' },
    preview: {},
    instructions: { type: 'string' },
  },
  required: ['requires_confirmation', CONFIRM_TOKEN],
};

/** Adds the token to an input schema, and to each branch that might be closed to other properties. */
export function admitToken(schema: JsonSchema, root: JsonSchema = schema): JsonSchema {
  if (typeof schema !== 'object') return schema;
  const { $ref, ...own } = schema;
  const target = typeof $ref === 'string' && $ref.startsWith('#/') ? resolve(root, $ref) : undefined;
  const admitting: Record<string, unknown> = {
    ...(target ? { ...admitToken(target, root), ...own } : schema),
    properties: { ...(target?.properties as object), ...(schema.properties as object), [CONFIRM_TOKEN]: TOKEN },
  };
  for (const keyword of ['allOf', 'anyOf', 'oneOf']) {
    const branches = schema[keyword];
    if (Array.isArray(branches)) admitting[keyword] = branches.map((branch) => admitToken(branch, root));
  }
  return admitting;
}

function resolve(root: JsonSchema, ref: string): JsonSchema | undefined {
  return ref
    .split('/')
    .slice(1)
    .reduce<JsonSchema | undefined>((node, key) => node?.[key] as JsonSchema | undefined, root);
}

/** Clients check structured results against the output schema, and a preview is one. */
export function admitPreview(schema: JsonSchema): JsonSchema {
  return nest(schema, '/anyOf/0', (inner) => ({
    ...(schema.type === 'object' && { type: 'object' }),
    anyOf: [inner, PREVIEW],
  }));
}

/** Up to protocol 2025-11-25 a structured result must be an object, so other values travel under `result`. */
export function underResult(schema: JsonSchema): JsonSchema {
  return nest(schema, '/properties/result', (result) => ({
    type: 'object',
    properties: { result },
    required: ['result'],
  }));
}

/** Moves a schema to `pointer` inside another, and its local references with it. */
function nest(schema: JsonSchema, pointer: string, outer: (inner: JsonSchema) => JsonSchema): JsonSchema {
  const {
    $schema,
    $id: _,
    ...inner
  } = JSON.parse(JSON.stringify(schema), (key, value) =>
    key === '$ref' && /^#(\/|$)/.test(value) ? `#${pointer}${value.slice(1)}` : value,
  );
  return { ...($schema && { $schema }), ...outer(inner) };
}

const readOnly = (name, properties = {}) => ({
  name,
  description: `Reads ${name}.`,
  inputSchema: { type: 'object', properties, required: Object.keys(properties) },
  annotations: { readOnlyHint: true },
});

/** An answer function for `endpoint`, and the state behind it for a test to change. */
export function smallServer() {
  const search = readOnly('search', { scope: { type: 'string', enum: ['own'] } });
  const state = {
    viewer: [search],
    admin: [search, readOnly('export', { month: { type: 'string', enum: ['jan'] } })],
    gated: true,
    /** What a tool answers, by name, in place of a sentence. */
    results: {},
    /** Each run, as `role tool arguments`. */
    ran: [],
  };
  function outcome(role, { method, params }) {
    if (method === 'initialize')
      return {
        result: { protocolVersion: '2025-11-25', capabilities: { tools: {} }, serverInfo: { name: 's', version: '1' } },
      };
    if (method === 'ping') return { result: {} };
    if (method === 'tools/list') return { result: { tools: state[role] } };
    if (method !== 'tools/call') return { error: { code: -32601, message: 'Method not found' } };
    const tool = state[state.gated ? role : 'admin'].find(({ name }) => name === params?.name);
    if (!tool) return { error: { code: -32602, message: 'Unknown tool' } };
    if (tool.inputSchema.required.some((key) => params.arguments?.[key] === undefined))
      return { error: { code: -32602, message: 'Invalid arguments' } };
    state.ran.push(`${role} ${tool.name} ${JSON.stringify(params.arguments)}`);
    return { result: state.results[tool.name] ?? { content: [{ type: 'text', text: `The rows of ${tool.name}.` }] } };
  }
  function answer({ headers, body }) {
    const role = /^Bearer (admin|viewer)-token$/.exec(headers.authorization)?.[1];
    if (!role || !body) return new Response(null, { status: role ? 405 : 401 });
    const message = JSON.parse(body);
    if (message.id === undefined) return new Response(null, { status: 202 });
    return { jsonrpc: '2.0', id: message.id, ...outcome(role, message) };
  }
  return { state, answer };
}

// Hand-written handlers that hide nothing and check nobody, as the servers that guard is put in front of.
import { UriTemplate } from '@modelcontextprotocol/server';
import { text } from '../guard/servers.js';

const PAGE = 2;

function page(member, all, cursor = 0) {
  const end = Number(cursor) + PAGE;
  return { [member]: all.slice(Number(cursor), end), ...(end < all.length && { nextCursor: String(end) }) };
}

/** Like `buildServer`, on the low-level `Server`. Its lists have pages. */
export function buildLowLevel(sdk, items, { ran, capabilities, ...options }) {
  const changing = { listChanged: true };
  const own = { tools: changing, prompts: changing, resources: { ...changing, subscribe: true }, completions: {} };
  const server = new sdk.Server(
    { name: 'shop', version: '1.0.0' },
    { capabilities: { ...own, ...capabilities }, ...options },
  );
  const all = (kind) => items.filter((item) => item.kind === kind);
  const valuesOf = ({ values = ['1', '2'] }) => values;
  const lists = {
    'tools/list': [
      'tools',
      all('tool').map(({ name, config }) => ({
        name,
        inputSchema: { type: 'object' },
        annotations: { readOnlyHint: true },
        ...config,
      })),
    ],
    'prompts/list': ['prompts', all('prompt').map(({ name }) => ({ name }))],
    'resources/templates/list': [
      'resourceTemplates',
      all('template').map(({ name }) => ({ name: `at ${name}`, uriTemplate: name })),
    ],
    'resources/list': [
      'resources',
      [
        ...all('resource').map(({ name }) => ({ name: `at ${name}`, uri: name })),
        ...all('template').flatMap((item) =>
          valuesOf(item).map((q) => ({ name: q, uri: item.name.replace(/{.*}/, q) })),
        ),
      ],
    ],
  };
  const running = (name, result) => {
    ran(name);
    return result;
  };
  const handlers = {
    'tools/call': ({ name }) => running(name, text(`${name} ran`)),
    'prompts/get': ({ name }) =>
      running(name, { messages: [{ role: 'user', content: text(`${name} rendered`).content[0] }] }),
    'resources/read'({ uri }, caller) {
      const variables = ({ name }) => new UriTemplate(name).match(uri);
      const found = all('resource').find(({ name }) => name === uri) ?? all('template').find(variables);
      if (!found || found.refuses?.(variables(found).q, caller)) throw new Error('No such page.');
      return running(found.name, { contents: [{ uri, text: `${found.name} served` }] });
    },
    'completion/complete'({ ref }) {
      const found = items.find(({ name }) => name === (ref.name ?? ref.uri));
      const values = found.kind === 'resource' ? [] : valuesOf(found);
      return running(found.name, { completion: { values, total: values.length, hasMore: false } });
    },
    'resources/subscribe': () => ({}),
    'resources/unsubscribe': () => ({}),
  };
  for (const [method, [member, listed]] of Object.entries(lists))
    handlers[method] = (params) => page(member, listed, params?.cursor);
  for (const [method, handler] of Object.entries(handlers)) {
    sdk.handle({ server }, method, ({ params }, context) => handler(params, sdk.callerIn(context)));
  }
  return server;
}

export const EXTENSIONS = {
  logging: {},
  tasks: { list: {} },
  extensions: { 'io.modelcontextprotocol/skills': {}, 'io.modelcontextprotocol/events': {} },
};

/** Each resource is a skill too, and each tool has a finished task of its own name, which anyone may ask for. */
export function addExtensions(sdk, server, items) {
  const named = (kind) => items.filter((item) => item.kind === kind).map(({ name }) => name);
  const skills = named('resource').map((uri) => ({
    uri,
    frontmatter: { description: `${uri} served` },
    resources: [{ uri }],
  }));
  const task = ({ taskId }) => ({ taskId, status: 'completed', ...text(`${taskId} ran`) });
  const event = ({ name }) => ({ events: [{ name, data: `${name} happened` }] });
  const handlers = {
    'tasks/list': ({ cursor }) =>
      page(
        'tasks',
        named('tool').map((taskId) => task({ taskId })),
        cursor,
      ),
    ...Object.fromEntries(['get', 'result', 'update', 'cancel'].map((verb) => [`tasks/${verb}`, task])),
    'skills/list': ({ cursor }) => page('skills', skills, cursor),
    'skills/get': ({ uri }) => ({ skill: skills.find((skill) => skill.uri === uri) }),
    'resources/directory/read': ({ uri, cursor }) =>
      page(
        'resources',
        skills.filter((skill) => skill.uri.startsWith(uri)).map(({ uri }) => ({ uri, name: `${uri} served` })),
        cursor,
      ),
    'events/list': ({ cursor }) =>
      page(
        'events',
        named('event').map((name) => ({ name })),
        cursor,
      ),
    ...Object.fromEntries(['poll', 'stream', 'subscribe', 'unsubscribe'].map((verb) => [`events/${verb}`, event])),
    'shop/custom': () => ({ custom: true }),
  };
  for (const [method, handler] of Object.entries(handlers)) sdk.handleOwn(server, method, handler);
}

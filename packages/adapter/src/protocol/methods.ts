/** The params of a request, or its result. */
export type Json = Record<string, unknown>;

/** A request or a notification, as the filter reads it. */
export interface Message {
  id?: string | number;
  method: string;
  params?: Json;
}

/** What a server lists. */
export type Kind = 'tool' | 'prompt' | 'resource' | 'template' | 'event';

/** What a method names in its params, and what its answer reveals. */
export interface Method {
  /** A `reference` is a prompt or a template. `resources` are the URIs of a listen stream. */
  names?: 'tool' | 'prompt' | 'event' | 'resource' | 'resources' | 'reference' | 'skill' | 'directory' | 'task';
  /** It is the list of this kind. */
  lists?: Kind;
  /** `content` may embed resources and link to them, and may hand out a task or request state. */
  reveals?: 'instructions' | 'content' | 'completions' | 'tasks' | 'skills' | 'skill' | 'children';
  /** It makes the server do work, so a pause refuses it. */
  runs?: true;
}

/** Every request that a client may send, in both eras and in the tasks, skills and events extensions. */
export const METHODS: ReadonlyMap<string, Method> = new Map<string, Method>([
  ['initialize', { reveals: 'instructions' }],
  ['server/discover', { reveals: 'instructions' }],
  ['ping', {}],
  ['logging/setLevel', {}],
  ['tools/list', { lists: 'tool' }],
  ['tools/call', { names: 'tool', reveals: 'content', runs: true }],
  ['prompts/list', { lists: 'prompt' }],
  ['prompts/get', { names: 'prompt', reveals: 'content', runs: true }],
  ['resources/list', { lists: 'resource' }],
  ['resources/templates/list', { lists: 'template' }],
  ['resources/read', { names: 'resource', reveals: 'content', runs: true }],
  ['resources/subscribe', { names: 'resource' }],
  ['resources/unsubscribe', { names: 'resource' }],
  ['subscriptions/listen', { names: 'resources' }],
  ['completion/complete', { names: 'reference', reveals: 'completions', runs: true }],
  ['tasks/list', { reveals: 'tasks' }],
  ['tasks/get', { names: 'task', reveals: 'content' }],
  ['tasks/result', { names: 'task', reveals: 'content' }],
  ['tasks/update', { names: 'task', runs: true }],
  ['tasks/cancel', { names: 'task' }],
  ['skills/list', { reveals: 'skills' }],
  ['skills/get', { names: 'skill', reveals: 'skill', runs: true }],
  ['resources/directory/read', { names: 'directory', reveals: 'children', runs: true }],
  ['events/list', { lists: 'event' }],
  ['events/poll', { names: 'event', runs: true }],
  ['events/stream', { names: 'event', runs: true }],
  ['events/subscribe', { names: 'event', runs: true }],
  ['events/unsubscribe', { names: 'event' }],
]);

/** For each kind: its list's method, the member of the result that holds it, and the member that names an item. */
export const LISTS: Readonly<Record<Kind, { method: string; member: string; key: string }>> = {
  tool: { method: 'tools/list', member: 'tools', key: 'name' },
  prompt: { method: 'prompts/list', member: 'prompts', key: 'name' },
  resource: { method: 'resources/list', member: 'resources', key: 'uri' },
  template: { method: 'resources/templates/list', member: 'resourceTemplates', key: 'uriTemplate' },
  event: { method: 'events/list', member: 'events', key: 'name' },
};

/** What a notification is about. */
export interface Notice {
  from: 'client' | 'server' | 'both';
  names?: 'resource' | 'task' | 'event';
  /** It says that the lists of these kinds have changed. */
  changes?: readonly Kind[];
}

/** Every notification of both eras and of the same extensions. */
export const NOTIFICATIONS: ReadonlyMap<string, Notice> = new Map<string, Notice>([
  ['notifications/initialized', { from: 'client' }],
  ['notifications/roots/list_changed', { from: 'client' }],
  ['notifications/cancelled', { from: 'both' }],
  ['notifications/progress', { from: 'both' }],
  ['notifications/message', { from: 'server' }],
  ['notifications/elicitation/complete', { from: 'server' }],
  ['notifications/subscriptions/acknowledged', { from: 'server' }],
  ['notifications/tools/list_changed', { from: 'server', changes: ['tool'] }],
  ['notifications/prompts/list_changed', { from: 'server', changes: ['prompt'] }],
  ['notifications/resources/list_changed', { from: 'server', changes: ['resource', 'template'] }],
  ['notifications/resources/updated', { from: 'server', names: 'resource' }],
  ['notifications/tasks/status', { from: 'both', names: 'task' }],
  ['notifications/tasks', { from: 'server', names: 'task' }],
  ['notifications/events/event', { from: 'server', names: 'event' }],
  ['notifications/events/active', { from: 'server' }],
  ['notifications/events/heartbeat', { from: 'server' }],
  ['notifications/events/error', { from: 'server' }],
  ['notifications/events/terminated', { from: 'server' }],
]);

export const VERSION_KEY = 'io.modelcontextprotocol/protocolVersion';

/** Whether a request speaks protocol 2026-07-28, in which each one carries its version. */
export function isModern({ params }: Message): boolean {
  return Object(params?._meta)[VERSION_KEY] !== undefined;
}

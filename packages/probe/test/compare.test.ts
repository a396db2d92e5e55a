import { randomUUID } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { contrast, noNoise } from '../src/collect/contrast.js';
import { showsDefinition } from '../src/judge/disclosure.js';
import { decoysFor } from '../src/make/decoy.js';

const reply = (message, more = {}) => ({
  role: 'step',
  principal: 'viewer',
  protocol: '2025-11-25',
  transport: 'http',
  request: {},
  status: 200,
  response: { jsonrpc: '2.0', id: 1, error: { code: -32602, message } },
  ms: 0,
  ...more,
});

async function whereDiffers(answer, name = 'billing_export') {
  let turn = 0;
  const question = {
    name,
    ask: async (asked) => answer(asked, asked === name, turn++),
    decoys: (count, near) => decoysFor(name, count, { seed: 1, taken: () => false }, near),
    isVisible: (word) => word === 'billing_report',
    rounds: 4,
    forms: (asked) => [asked],
    precedents: [],
  };
  return (await contrast(question, noNoise())).where;
}

describe('hidden equals missing when the only difference is', () => {
  test.each([
    ['the name in upper case', (name) => reply(`No ${name.toUpperCase()}`)],
    ['the name cut short', (name) => reply(`No ${name.slice(0, 9)}…`)],
    ['the name in base64', (name) => reply(`No ${btoa(name)}`)],
    ['the name as a key', (name) => reply('No', { notifications: [{ [name]: true }] })],
    ['a trace id', () => reply(`No such tool (trace ${randomUUID()})`)],
    ['a clock', (_name, _hidden, turn) => reply(`No such tool at 12:00:0${turn >> 1}`)],
    ['replicas taking turns', (_name, _hidden, turn) => reply('No', { headers: { 'x-replica': `${turn % 2}` } })],
    ['one stumble', (_name, _hidden, turn) => reply(turn === 1 ? 'Busy' : 'No')],
    ['a visible suggestion', (name) => reply(name.startsWith('billing_expor') ? 'Did you mean billing_report?' : 'No')],
  ])('%s', async (_what, answer) => {
    expect(await whereDiffers(answer)).toEqual([]);
  });

  test('a name that is also a word of the message', async () => {
    expect(await whereDiffers((name) => reply(`Tool ${name} not found`), 'tool')).toEqual([]);
  });
});

describe('hidden differs from missing', () => {
  test('although the ids next to it belong to tenants that nobody configured', async () => {
    const answer = (uri) => reply(uri.startsWith('ticket://queue/1') ? 'Not yours' : 'Not found');
    expect(await whereDiffers(answer, 'ticket://queue/1012')).toEqual(['body.error.message']);
  });

  test.each([
    ['body.error.message', (name, hidden) => reply(`${name} is ${hidden ? 'disabled' : 'unknown'} (${randomUUID()})`)],
    ['body.error.message', (_name, hidden) => reply(`error=${hidden ? 'off' : 'none'}&trace=${randomUUID()}`)],
    ['body.error.message', (_name, hidden) => reply(hidden ? 'Not found.' : 'Not found')],
    ['status', (_name, hidden) => reply('No', { status: hidden ? 403 : 404 })],
    ['headers.x-gate', (_name, hidden) => reply('No', { headers: hidden ? { 'x-gate': 'tier' } : {} })],
    ['notifications.0.method', (_name, hidden) => reply('No', hidden ? { notifications: [{ method: 'log' }] } : {})],
  ])('at %s', async (path, answer) => {
    expect(await whereDiffers(answer)).toEqual([path]);
  });
});

test.each([
  ['Your role is viewer, and this tool needs admin', false],
  ['The tool with this name is off for this user', false],
  ['Missing argument: cost_centre', true],
  ['level must be one of viewer, admin', true],
  ['Denied: Moves money between two accounts', true],
])('"%s" shows the definition: %s', (message, shown) => {
  const properties = { name: {}, user: {}, cost_centre: {}, level: { enum: ['viewer', 'admin'] } };
  const definition = { name: 'move', description: 'Moves money between two accounts', inputSchema: { properties } };
  expect(showsDefinition(definition, reply(message), reply('No such tool'))).toBe(shown);
});

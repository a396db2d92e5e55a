import { expect, test, vi } from 'vitest';
import { load } from '../src/config/load.js';
import { fileWith } from './harness.js';

const UPSTREAM = 'upstream: { url: "http://127.0.0.1:8000/mcp" }\n';
const SAMPLE = `version: 1
listen: 127.0.0.1:\${GATEWAY_PORT:-3000}
upstream:
  command: [server, --port, 08]
  env: { DEBUG: true }
callers:
  ada: { token: "\${GATEWAY_ADA}", roles: [admin] }
  bot: { token: 007, roles: [admin] }
roles:
  admin:
    tools: ["*"]
    readOnly: true
    arguments: { find: { properties: { limit: { maximum: 10 } } } }
limits: { children: 4 }
`;

test.for([
  ['as it is', SAMPLE],
  ['with a byte-order mark and CRLF', `\ufeff${SAMPLE.replaceAll('\n', '\r\n')}`],
  ['with bare carriage returns', SAMPLE.replaceAll('\n', '\r')],
])('a config is read %s, and its text stays text', ([, text]) => {
  vi.stubEnv('GATEWAY_ADA', 'secret\n');
  expect(load(fileWith(text)).config).toEqual({
    version: 1,
    listen: '127.0.0.1:3000',
    upstream: { command: ['server', '--port', '08'], env: { DEBUG: 'true' } },
    callers: { ada: { token: 'secret', roles: ['admin'] }, bot: { token: '007', roles: ['admin'] } },
    roles: { admin: { tools: ['*'], readOnly: true, arguments: { find: { properties: { limit: { maximum: 10 } } } } } },
    limits: { children: 4 },
  });
});

const callers = (text) => `${UPSTREAM}roles: { r: {} }\ncallers:\n  ${text}`;

test.for([
  [Buffer.from(`\ufeff${UPSTREAM}`, 'utf16le'), 'yaml: is not UTF-8. Save it with the encoding UTF-8'],
  [Buffer.from(`# K\xf6ln\n${UPSTREAM}`, 'latin1'), 'yaml: is not UTF-8'],
  [`\`\`\`yaml\n${UPSTREAM}`, 'yaml:1: remove the ``` lines'],
  [`version:\u00a01\n${UPSTREAM}`, 'yaml:1: this line has a non-breaking space'],
  ['listen: 3000', 'yaml: upstream: needs a value'],
  [`${UPSTREAM}version: 2`, 'yaml:2: version: this gateway reads version 1'],
  [`${UPSTREAM}listen: http://localhost:3000`, 'yaml:2: listen: must be HOST:PORT'],
  [`${UPSTREAM}denied: [a]`, 'yaml:2: denied: "denied" is not a key here. Use: version,'],
  [`${UPSTREAM}deny:`, 'yaml:2: deny: must be a list'],
  [`${UPSTREAM}deny:\n  - *_all`, 'yaml:3: a value that starts with * needs quotes'],
  [`${UPSTREAM}deny: [a]\ndeny: [b]`, 'yaml:3: Map keys must be unique'],
  [`${UPSTREAM}roles: { r: {} }`, 'yaml:2: roles: nobody has these roles'],
  [`${UPSTREAM}roles: { r: {} }\ncallers:`, 'yaml:3: callers: needs a value'],
  ['upstream: { url: "http://a:hunter2@localhost" }', 'put the credential in headers'],
  ['upstream: { url: "http://localhost", command: [a] }', 'needs either a url or a command'],
  ['upstream:\n  command: [a]\n  headers: { A: hunter2 }', 'yaml:3: upstream.headers: is for an upstream with a url'],
  [
    callers('a: { token: "${GATEWAY_UNSET}", roles: [r] }'),
    'yaml:4: callers.a.token: the environment variable GATEWAY_UNSET is not set',
  ],
  [callers('a: { token: ${A}, roles: [r] }'), 'yaml:4: inside { } or [ ], a value that holds ${NAME} needs quotes'],
  [callers('a: { token:hunter2, roles: [r] }'), '"token:…" is not a key here'],
  [callers('a: { token: Bearer hunter2, roles: [r] }'), 'leave out "Bearer"'],
  [callers('a: { token: hunter2, roles: [R] }'), 'yaml:4: callers.a.roles.0: no role is called "R". Use: r'],
  [
    callers('a: { token: hunter2, roles: [] }\n  b: { token: hunter2, roles: [] }'),
    'yaml:5: callers.b.token: "a" has the same token',
  ],
  [
    'upstream: { url: "http://localhost", forward: { headers: [Authorization] } }\nroles: {}\ncallers: {}',
    "a caller's token never goes upstream",
  ],
])('bad config %# is refused with its place and cause, and no credential', ([text, cause]) => {
  const read = () => load(fileWith(text));
  expect(read).toThrow(cause);
  expect(read).not.toThrow('hunter2');
});

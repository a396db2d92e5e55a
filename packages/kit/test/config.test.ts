import { readFileSync } from 'node:fs';
import { Ajv } from 'ajv';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { parse } from 'yaml';
import { jsonSchema } from '../src/config/schema.js';
import { SetupError } from '../src/index.js';
import { planOf, project, twoCallers } from './project.js';

const url = 'http://127.0.0.1:3000/mcp';
const base = twoCallers(url);

afterEach(() => vi.unstubAllEnvs());

async function callersOf(config) {
  const { plan } = await planOf(config);
  return Promise.all(
    plan.principals.map(async ({ name, anonymous, endpoint }) => ({
      name,
      anonymous,
      ...('url' in endpoint ? { url: endpoint.url, headers: await endpoint.headers() } : endpoint),
    })),
  );
}

describe('reading', () => {
  const yaml = `url: ${url}
principals:
  admin:
    headers: { Authorization: "Bearer \${ADMIN}" }
  viewer:
    headers:
      Authorization: Bearer viewer-token
    hidden:
`;
  const json = JSON.stringify(base, null, '\t');

  test.each([
    ['clean.yaml', yaml],
    ['windows.yml', `\uFEFF${yaml.replaceAll('\n', '\r\n')}`],
    ['quoted.yaml', `version: "1"\n${yaml}`],
    ['returns.yaml', yaml.replaceAll('\n', '\r')],
    ['case.YAML', yaml.replaceAll('Authorization', 'AUTHORIZATION')],
    ['tabs.json', `\uFEFF${json.replaceAll('\n', '\r\n')}`],
    [
      'commented.json',
      `// callers\n${json.replace('"viewer"', '// next\n/* the */ "viewer"').replace(/"\n/g, '",\n')}`,
    ],
    ['exposure.conf', `/* callers */ ${json}`],
    [
      'typed.ts',
      `import { defineConfig } from 'mcp-exposure';\nconst config: object = defineConfig(${json});\nexport default config;`,
    ],
    ['module.mjs', `\uFEFFexport default ${json};`],
    ['common.cjs', `module.exports = ${json};`],
  ])('%s gives the same callers', async (name, text) => {
    vi.stubEnv('ADMIN', 'admin-token\r\n');
    expect(await callersOf(project({ [name]: text }).path(name))).toEqual([
      { name: 'admin', url, headers: { authorization: 'Bearer admin-token' } },
      { name: 'viewer', url, headers: { authorization: 'Bearer viewer-token' } },
      { name: 'anonymous', anonymous: true, url, headers: {} },
    ]);
  });

  test('keeps text that looks like a number, and numbers in arguments', async () => {
    const { path } = project({
      'c.yaml': `command: [node, s.js, 1.10]
principals: { a: { env: { PIN: 007, KEY: 12345678901234567890123, ON: true } } }
arguments: { report: { env: 2, headers: true } }`,
    });
    const { plan } = await planOf(path('c.yaml'));
    expect(plan.principals[0].endpoint).toEqual({
      command: ['node', 's.js', '1.10'],
      env: { PIN: '007', KEY: '12345678901234567890123', ON: 'true' },
      cwd: path(''),
    });
    expect(plan.arguments).toEqual({ report: { env: 2, headers: true } });
  });

  test('keeps the name after a comment in JSON, and a long number where text is wanted', async () => {
    const text = `{ "url": "${url}", "sample": 3, "principals": { "a": {
      "hidden": { "tools": ["x", // not for readers
        "find_*"] }, "owns": [12345678901234567890123], "refused": [{ "tool": "t", "arguments": { "n": 1 } }] } } }`;
    expect((await planOf(project({ 'c.json': text }).path('c.json'))).plan.principals[0]).toMatchObject({
      hidden: { tools: ['x', 'find_*'] },
      owns: ['12345678901234567890123'],
      refused: [{ tool: 't', arguments: { n: 1 } }],
    });
  });

  test.each([
    ['{\n  "a": "hush"\n  "b": 1 }', 'c.json:3:3: is not valid JSON: comma expected'],
    ['{ "a": "hush", "a": 1 }', 'c.json:1:16: the key "a" is there twice'],
    ['{ "a": \u201chush\u201d }', 'straight double quotes'],
    ['{ "cwd": "C:\\hush" }', 'write a backslash as \\\\'],
    [Buffer.from('\uFEFF{ "a": "hush" }', 'utf16le'), 'is not UTF-8 text. Save it as UTF-8'],
    [Buffer.from('{ "a": "hush" }', 'utf16le'), 'is not UTF-8 text'],
    [Buffer.from('{ "a": "hush caf\u00e9" }', 'latin1'), 'is not UTF-8 text'],
  ])('says what is wrong with a file, without quoting it: %#', async (content, cause) => {
    const { message } = await planOf(project({ 'c.json': content }).path('c.json')).catch((error) => error);
    expect(message).toContain(cause);
    expect(message).not.toContain('hush');
  });

  test('fills in variables, defaults and escapes', async () => {
    vi.stubEnv('RATE', '2.5');
    vi.stubEnv('NESTED', '${RATE}');
    const { plan } = await planOf({
      ...base,
      rate: '${RATE}',
      arguments: { a: { x: '${NOPE:-d} $${RATE} ${NESTED}' } },
    });
    expect(plan).toMatchObject({ rate: 2.5, arguments: { a: { x: 'd ${RATE} ${RATE}' } } });
  });
});

describe('a wrong config names the file, the key and the cause', () => {
  const head = `url: ${url}\nprincipals:\n  a:\n`;
  test.each([
    [`${head}    hiden: {}`, 'principals.a: unknown key "hiden"; did you mean "hidden"?'],
    [`${head}    hidden: { tool: [x] }`, 'principals.a.hidden: unknown key "tool"; did you mean "tools"?'],
    [`${head}    hidden: { tools: x }`, 'principals.a.hidden.tools: expected a list, as in [one, two]'],
    [`${head}disclosure: conceal`, 'disclosure: expected keys under it, such as tools or prompts'],
    [`${head}    token: hush`, 'A fixed token goes under headers'],
    ...['$A_TOKEN', '$env:TOKEN', '%TOKEN%', '${{ secrets.hush }}'].map((written) => [
      `${head}    headers: { A: "Bearer ${written}" }`,
      'principals.a.headers.A: write a variable as ${NAME}',
    ]),
    [
      `${head}    headers: { A: "\${UNSET_ONE}" }`,
      'principals.a.headers.A: the environment variable UNSET_ONE is not set',
    ],
    [`${head}    headers: { A: "\${EMPTY_ONE}" }`, 'EMPTY_ONE is empty'],
    [`${head}    headers: { A: Bearer \${T} }`, ':4:27: inside { } or [ ], a value that holds ${NAME} needs quotes'],
    [`${head}    headers: { A: }`, 'principals.a.headers.A: needs a value'],
    [`${head}    headers: { A: "hush\\nB: c" }`, 'principals.a.headers.A: holds a line break'],
    [`${head}    headers: { Authorization:Bearer hush }`, 'principals.a.headers.Authorization:…: is not a header name'],
    [`${head}    headers: { A: "hush }`, 'Missing closing'],
    [`${head}    headers: { A: !hush }`, 'needs quotes'],
    [`${head}    headers: { A: *hush }`, 'starts with *'],
    [`${head}    headers: { A: x, a: y }`, 'principals.a.headers: names one header twice'],
    [
      `${head}    headers: { A: hush }\n  b:\n    headers: { a: hush }`,
      'principals.b: has the same credentials at the same endpoint as "a"',
    ],
    [
      `${head}    headers: { Authorization: hush }\n    token: { command: [x] }`,
      'has both an Authorization header and token',
    ],
    [`${head}    env: { A: b }`, 'principals.a.env: does not apply to a server reached by url'],
    [`${head}calls: all\ncalls: invalid`, ':5:1: Map keys must be unique'],
    [`${head}calls: some`, 'calls: expected one of "read-only"|"invalid"|"all"'],
    [`${head}    tenant: acme\n  b: { tenant: Acme }`, 'principals.b.tenant: is another spelling of "acme"'],
    [`\`\`\`yaml\n${head}\`\`\``, ':1:1: remove the ``` lines'],
    [`version:\u00a01\n${head}`, ':1:1: replace the no-break space'],
    [`${head}version: 2`, 'version: this release reads version 1 only'],
    [`${head}rate: 0`, 'rate: Too small'],
    [`${head}limits: { requestMs: 99999999999 }`, 'limits.requestMs: Too big'],
    [`${head}command: [node]`, 'command: cannot be used together with url'],
    [`${head}hooks: { pause: { comand: [x] } }`, 'hooks.pause: unknown key "comand"; did you mean "command"?'],
    [`${head}hooks: { pause: ./pause.sh }`, 'hooks.pause: expected an http'],
    [`${head}counts: { path: x }`, 'counts.tool: needs the name'],
    [
      `${head}counts: { tool: t, instructions: { tier: '\\d+' } }`,
      'counts.instructions.tier: expected a regular expression',
    ],
    [`${head}confirmation: { tool: t, principal: b }`, 'confirmation.principal: there is no principal "b"'],
    [`${head}confirmation: { tool: t, principal: a }`, 'confirmation.arguments: needs a disposable target'],
    [`${head}arguments: &a { x: *a }`, 'contains itself'],
    [`${head}refusals: ["(denied"]`, 'refusals.0: Invalid regular expression'],
    [`${head}refusals: ["denied|"]`, 'refusals.0: matches any answer'],
    [`${head}identity: { headers: ["X User"] }`, 'identity.headers.0: is not a header name'],
    [`${head}timing: perhaps`, 'timing: expected true or false'],
    [`${head}    owns: [" "]`, 'principals.a.owns.0: is empty'],
    [`${head}    headers: { A: "\${input:key}" }`, 'only an editor can fill in ${input:key}'],
    [`${head}    login: true\n    token: { command: [x] }`, 'has both token and login'],
    [`${head}    login: { redirectUri: "https://app.example/cb" }`, 'expected a loopback URL'],
    [`${head}    tls: { cert: gone.pem }`, 'gone.pem: no such file'],
    [`${head}tls: { ca: c.yaml }`, 'holds no certificate in PEM'],
    [`${head}  anonymous:`, 'is the same caller as "a"'],
    [`${head}  anonymous: { tenant: acme }`, 'principals.anonymous.tenant: a caller without credentials has none'],
    ['url: localhost:3000\nprincipals: { a: }', 'url: expected an http:// or https:// URL'],
    ['principals: { a: }', 'principals.a: needs a url or a command'],
    ['command: node s.js\nprincipals: { a: }', 'command: no shell splits it into words'],
    ['command: [node]\ncwd: gone\nprincipals: { a: }', 'gone is not a folder'],
    ['command: [node]\nprincipals: { a: , b: }', 'principals.b: has the same credentials'],
    ['# nothing yet', 'principals: expected callers by name'],
    ['', 'is empty'],
    [`${head}    headers: { A: Bearer\u00a0hush }`, 'a no-break space'],
  ])('%j', async (text, expected) => {
    vi.stubEnv('EMPTY_ONE', '');
    const error = await planOf(project({ 'c.yaml': text }).path('c.yaml')).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(SetupError);
    expect(error.message).toContain('c.yaml');
    expect(error.message).toContain(expected);
    expect(error.message).not.toContain('hush');
  });

  test('a missing file, and a module that throws', async () => {
    const { path } = project({ 'c.js': 'throw new Error("no database");' });
    await expect(planOf(path('gone.yaml'))).rejects.toThrow('gone.yaml: no such file');
    await expect(planOf(path('c.js'))).rejects.toThrow('c.js: no database');
  });
});

describe('the plan', () => {
  test('has the stated defaults', async () => {
    const { plan } = await planOf({ ...base, confirmation: { tool: 't', principal: 'admin', arguments: {} } });
    expect(plan).toMatchObject({
      calls: 'read-only',
      sample: 20,
      disclosure: { tools: 'explain', abilities: 'explain', prompts: 'conceal', resources: 'conceal' },
      abilities: { execute: 'mcp-adapter-execute-ability', nameArgument: 'ability_name', missingCode: 'fail' },
      confirmation: { token: 'confirm_token' },
      limits: { requestMs: 30_000, startMs: 60_000, answerBytes: 2 ** 26, concurrency: 8, retryMs: 180_000 },
    });
  });

  test('lets the config override a preset key by key', async () => {
    const { plan } = await planOf({
      ...base,
      preset: 'wordpress',
      abilities: { discover: 'find', missingCode: undefined },
    });
    expect(plan.abilities).toMatchObject({ discover: 'find', missingCode: 'warn' });
    expect(plan.principals[1].hidden.abilities).toContain('mcp-adapter/discover-abilities');
    expect(plan.confirmation).toBeUndefined();
  });

  test('tells a disclosure that was asked for from the default', async () => {
    expect((await planOf(base)).plan.chosenDisclosure).toEqual({});
    const { plan } = await planOf({ ...base, preset: 'yii3', disclosure: { tools: 'challenge' } });
    expect(plan.chosenDisclosure).toEqual({ tools: 'challenge', prompts: 'conceal', resources: 'conceal' });
  });

  test('gives refusals that keep no state between matches', async () => {
    const { refusals } = (await planOf({ ...base, refusals: [/denied/gi, '^No '] })).plan;
    expect(refusals).toEqual([/denied/i, /^No /]);
  });

  test('gives the anonymous caller its expectations, unless it has credentials', async () => {
    const hidden = { tools: ['*'] };
    const last = async (anonymous) =>
      (await planOf({ url, principals: { anonymous, ...base.principals } })).plan.principals.at(-1);
    expect(await last({ hidden })).toMatchObject({ name: 'anonymous', anonymous: true, added: false, hidden });
    expect(await last({ hidden, headers: { 'X-Key': 'k' } })).toMatchObject({ name: 'anonymous_', added: true });
  });

  test('varies a shared command, and adds no anonymous caller to it', async () => {
    const principals = { a: {}, b: { args: ['--ro'], env: { B: '2' } }, c: { command: 'other' } };
    expect(await callersOf({ command: 'node', args: ['s.js'], env: { A: '1' }, principals })).toMatchObject([
      { command: ['node', 's.js'], env: { A: '1' } },
      { command: ['node', 's.js', '--ro'], env: { A: '1', B: '2' } },
      { command: ['other'] },
    ]);
  });

  test('allows one user on two endpoints, and puts the anonymous caller on the first', async () => {
    const { admin } = base.principals;
    const callers = await callersOf({ principals: { a: { ...admin, url }, b: { ...admin, url: `${url}/ops` } } });
    expect(callers.map((caller) => caller.url)).toEqual([url, `${url}/ops`, url]);
  });

  test('adds no anonymous caller beside a named one without credentials', async () => {
    const callers = await callersOf({ url, principals: { admin: base.principals.admin, guest: {} } });
    expect(callers.map(({ name }) => name)).toEqual(['admin', 'guest']);
  });

  test("gives the anonymous caller none of a URL's credentials", async () => {
    const callers = await callersOf({ principals: { a: { url: 'http://u:p%40ss@127.0.0.1/mcp?v=2&api_key=k' } } });
    expect(callers).toMatchObject([
      { url: 'http://127.0.0.1/mcp?v=2&api_key=k', headers: { authorization: `Basic ${btoa('u:p@ss')}` } },
      { url: 'http://127.0.0.1/mcp?v=2' },
    ]);
    expect(callers[1].headers).toEqual({});
  });
});

describe('schema.json', () => {
  const published = JSON.parse(readFileSync(new URL('../schema.json', import.meta.url), 'utf8'));

  test('is current (npm run schema -w mcp-exposure rewrites it)', () => {
    expect(published).toEqual(jsonSchema());
  });

  test('accepts the examples and refuses mistakes', () => {
    const valid = new Ajv({ strict: false }).compile(published);
    for (const name of [
      'kit/mcp-exposure',
      'kit/credentials',
      'kit/network',
      'hooks/php/mcp-exposure',
      'hooks/python/mcp-exposure',
    ])
      expect(
        valid(parse(readFileSync(new URL(`../../../examples/${name}.config.yaml`, import.meta.url), 'utf8'))),
      ).toBe(true);
    expect(valid({ command: ['node'], principals: { a: null } })).toBe(true);
    for (const wrong of [{ cals: 'all' }, { calls: 'some' }, { hooks: { pause: 3 } }, { principals: undefined }])
      expect(valid({ ...base, ...wrong })).toBe(false);
  });
});

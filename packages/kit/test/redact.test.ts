import { createHash } from 'node:crypto';
import fc from 'fast-check';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { redactError, redactReport, redactText } from '../src/credentials/redact.js';
import { Secrets } from '../src/credentials/secrets.js';
import { planOf } from './project.js';

const url = 'http://127.0.0.1:3000/mcp';
const asViewer = (viewer) => planOf({ url, principals: { viewer } });

afterEach(() => vi.unstubAllEnvs());

const echoes = {
  raw: (text) => text,
  json: (text) => JSON.stringify(text).slice(1, -1),
  php: (text) => JSON.stringify(text).slice(1, -1).replaceAll('/', '\\/'),
  go: (text) => JSON.stringify(text).slice(1, -1).replaceAll('&', '\\u0026'),
  url: encodeURIComponent,
  form: (text) => new URLSearchParams({ t: text }).toString().slice(2),
  html: (text) => text.replaceAll('&', '&amp;').replaceAll('"', '&quot;'),
  upper: (text) => text.toUpperCase(),
  base64: (text) => Buffer.from(text).toString('base64'),
};

test('a token is replaced however a server spells it', () => {
  fc.assert(
    fc.property(fc.stringMatching(/^k[!-~]{7,40}9$/), fc.constantFrom(...Object.values(echoes)), (token, echo) => {
      const secrets = new Secrets();
      secrets.headers({ authorization: `Bearer ${token}` }, 'viewer');
      expect(redactText(`got ${echo(token)} there`, secrets)).toBe('got ${VIEWER_AUTHORIZATION} there');
    }),
    { seed: 1, numRuns: 100 },
  );
});

test.each([
  [
    { headers: { Authorization: `Basic ${btoa('ann:abcd efgh ijkl')}` } },
    'ann:abcd efgh ijkl / abcd+efgh+ijkl',
    '${VIEWER_AUTHORIZATION} / ${VIEWER_AUTHORIZATION}',
  ],
  [{ headers: { Cookie: 'theme=1; sid=s%3Aab12cd34' } }, 'bad s%3Aab12cd34, page 1', 'bad ${VIEWER_COOKIE}, page 1'],
  [{ headers: { 'X-Thing': 'hunter2' } }, '%22hunter2%22 hunter22', '%22${VIEWER_X_THING}%22 hunter22'],
  [
    { headers: { Authorization: 'Bearer 0123456789abcdefghijklmnop' } },
    'token 0123456789abcdefghi…',
    'token ${VIEWER_AUTHORIZATION}…',
  ],
  [
    { url: 'http://ann:p%40ssw0rd@127.0.0.1/?key=a%2Bb-c-d-e' },
    'p@ssw0rd a+b-c-d-e',
    '${VIEWER_PASSWORD} ${VIEWER_KEY}',
  ],
  [
    { command: ['s'], env: { DATABASE_URL: 'postgres://app:pa55-word@db/x' } },
    'login pa55-word',
    'login ${VIEWER_PASSWORD}',
  ],
  [{ command: ['s', '--header', 'Authorization: Bearer abc-def-1'] }, 'abc-def-1', '${VIEWER_AUTHORIZATION}'],
  [{ command: ['s'], env: { CONFIG: '{"Authorization":"Bearer abc-def-1"}' } }, 'abc-def-1', '${VIEWER_AUTHORIZATION}'],
])('%j', async (viewer, said, expected) => {
  const { secrets } = await asViewer(viewer);
  expect(redactText(said, secrets)).toBe(expected);
});

test('principals are shown with variable names, and with their settings intact', async () => {
  vi.stubEnv('MY_TOKEN', 'tiny');
  vi.stubEnv('SID', 'abc');
  vi.stubEnv('PORT', '3000');
  vi.stubEnv('EXPORTED', 'pasted-by-the-shell');
  const { shown } = await planOf({
    principals: {
      a: {
        url: 'http://127.0.0.1:${PORT}/s/0123456789abcdef0123/mcp?v=2&token=xyz',
        headers: {
          Authorization: 'Bearer ${MY_TOKEN}',
          Cookie: 'sid=${SID}',
          'X-Key': 'pasted-by-the-shell',
          Accept: 'a/b',
        },
      },
      'read only': {
        command: [
          'node',
          's.js',
          '--api-key',
          'k1',
          '--password=p2',
          '--port',
          '${PORT}',
          '--no-auth',
          '--key-file',
          'k.pem',
        ],
        env: { READ_ONLY: 'true', USE_AUTH: 'true', GITHUB_PAT: 'p3', OTHER: 'ghp_0123456789abcdefghij' },
      },
    },
  });
  expect(shown.slice(0, 2)).toEqual([
    {
      name: 'a',
      url: 'http://127.0.0.1:3000/s/${A_PATH}/mcp?v=2&token=${A_TOKEN}',
      headers: { authorization: 'Bearer ${MY_TOKEN}', cookie: 'sid=${SID}', 'x-key': '${EXPORTED}', accept: 'a/b' },
    },
    {
      name: 'read only',
      command:
        'node s.js --api-key ${READ_ONLY_API_KEY} --password=${READ_ONLY_PASSWORD} --port ${PORT} --no-auth --key-file k.pem'.split(
          ' ',
        ),
      env: { READ_ONLY: 'true', USE_AUTH: 'true', GITHUB_PAT: '${READ_ONLY_GITHUB_PAT}', OTHER: '${READ_ONLY_OTHER}' },
      cwd: '.',
    },
  ]);
});

const reportWith = (response) => ({
  version: 1,
  seed: 3000,
  status: 'fail',
  principals: [{ name: 'viewer', protocols: ['2025-11-25'], url }],
  matrix: [{ surface: 'resources', name: 'doc://acme-corp/secret', visibleTo: ['admin'] }],
  checks: [
    {
      id: 'enforcement/read',
      status: 'fail',
      findings: [
        {
          status: 'fail',
          severity: 'content',
          principal: 'viewer',
          protocol: '2025-11-25',
          items: ['doc://acme-corp/secret'],
          message: 'A hidden resource was read.',
          exchanges: [
            {
              role: 'hidden',
              principal: 'viewer',
              status: 200,
              request: { method: 'resources/read', params: { uri: 'doc://acme-corp/secret' } },
              response,
            },
          ],
        },
      ],
    },
  ],
});

test.each([
  'viewer',
  'admin',
  'true',
  '3000',
  '200',
  'fail',
  'read',
  'hidden',
  'secret',
  'content',
  'a',
  'enforcement',
])('the token "%s" leaves ids, names and statuses alone', async (token) => {
  const { secrets } = await asViewer({ headers: { Authorization: `Bearer ${token}`, 'X-Tenant': 'acme-corp' } });
  const report = reportWith({ result: { ok: 'true', port: 3000 } });
  expect(redactReport(report, secrets)).toEqual(report);
});

test('keys, numbers and whole header values in an answer are redacted too', async () => {
  const { secrets } = await asViewer({ headers: { Authorization: 'Bearer viewer', 'X-Key': '90817263' } });
  const { checks } = redactReport(reportWith({ 90817263: [90817263, 'Bearer viewer'] }), secrets);
  expect(checks[0].findings[0].exchanges[0].response).toEqual({
    '${VIEWER_X_KEY}': ['${VIEWER_X_KEY}', 'Bearer ${VIEWER_AUTHORIZATION}'],
  });
});

test('a credential in the environment is redacted though the config never names it', () => {
  vi.stubEnv('GITHUB_TOKEN', 'inherited-1');
  vi.stubEnv('PWD', 'C:/work/shop');
  expect(redactText('inherited-1 C:/work/shop', new Secrets())).toBe('${GITHUB_TOKEN} C:/work/shop');
});

test('one token is found among thousands that were minted', () => {
  const secrets = new Secrets();
  const tokens = Array.from(
    { length: 3000 },
    (_, index) => `eyJhbGciOiJIUzI1NiJ9.${createHash('sha512').update(`${index}`).digest('base64url')}`,
  );
  for (const token of tokens) secrets.headers({ authorization: `Bearer ${token}` }, 'viewer');
  expect(redactText(`got ${tokens[1234]}!`, secrets)).toBe('got ${VIEWER_AUTHORIZATION}!');
});

test('an error loses its credentials and its cause', async () => {
  const { secrets } = await asViewer({ headers: { 'X-Key': 'open-sesame' } });
  const error = redactError(new Error('sent open-sesame', { cause: 'open-sesame' }), secrets);
  expect(error.message).toBe('sent ${VIEWER_X_KEY}');
  expect(`${error.stack} ${error.cause}`).not.toContain('open-sesame');
});

describe("a server's own credentials", () => {
  const shownWith = async (headers, response = {}, received = {}) => {
    const { plan, secrets } = await asViewer({ headers: { 'X-Key': 'open-sesame' } });
    plan.principals[0].endpoint.received(received);
    const report = reportWith(response);
    const [finding] = report.checks[0].findings;
    finding.exchanges[0].headers = headers;
    report.checks[0].doubts = [{ reason: JSON.stringify(response), items: [], exchange: finding.exchanges[0] }];
    return { report, shown: redactReport(report, secrets) };
  };

  test.each([
    ['x-refresh-token', '%', 'rt4f9c27d1b8e6035a7c91e2d4'],
    ['x-api-key', '%', 'hunter2x'],
    ['authorization', 'Bearer %', 'short-one'],
    ['set-cookie', 'lang=en; Expires=Wed, 21 Oct 2026 07:28:00 GMT, sid=%; HttpOnly', 'c00kie-v4lue'],
    ['x-next', '%', 'qzjxkvbwmfpgyhdlcrtnsoaieu'],
    ['x-renewed', '%', 'aB3/dE5+gH7/jK9+mN1/pQ3x'],
    ['location', 'https://shop.example/in?sig=%&page=2', 's1gned'],
    ['www-authenticate', 'Bearer realm="shop", nonce="%"', 'dcd98b7102dd2f0e8b11d0f600bfb0c093'],
  ])('are taken out of %s, and out of an echo', async (header, form, secret) => {
    const { shown } = await shownWith({ [header]: form.replace('%', secret) }, { error: { message: `use ${secret}` } });
    expect(JSON.stringify(shown)).not.toContain(secret);
    expect(shown.checks[0].findings[0].exchanges[0].response.error.message).toMatch(/^use \$\{SERVER_\w+\}$/);
  });

  test('are known from an earlier answer, from their name in a result, and as a JWT', async () => {
    const text = JSON.stringify({ api_key: 'live-key-1', note: 'eyJhbGciOiJub25lIn0.eyJzdWIiOiJhIn0.c2ln' });
    const { shown } = await shownWith({}, { text, was: 'c00kie-v4lue' }, { 'set-cookie': 'sid=c00kie-v4lue' });
    expect(JSON.stringify(shown)).not.toMatch(/live-key-1|eyJ|c00kie/);
  });

  test.each([
    'PATH=/bin\nSTRIPE_SECRET_KEY=%\n',
    'env: GITHUB_TOKEN="%"',
    'db:\n  password: %',
    'postgres://app:%@db/shop',
    JSON.stringify({ settings: JSON.stringify({ db_password: '%' }) }),
  ])('are taken out of leaked settings: %j', async (form) => {
    const { shown } = await shownWith({}, { text: `${form.replace('%', 'kettle-42x')} password: required` });
    expect(JSON.stringify(shown)).not.toContain('kettle-42x');
    expect(JSON.stringify(shown)).toContain('password: required');
  });

  test("leave evidence and items' names alone", async () => {
    const { report, shown } = await shownWith({
      'www-authenticate': 'Bearer error="insufficient_scope", scope="billing:read"',
      'cache-control': 'private, max-age=0',
      'x-ratelimit-remaining-tokens': '149984',
      'x-error-code': 'billing_export_is_forbidden_for_viewer',
      'x-session-document': 'doc://acme-corp/secret',
      'x-auth-error': 'invalid_token',
      'x-auth': 'denied',
      date: 'Tue, 29 Dec 2026 16:00:00 GMT',
    });
    expect(shown).toEqual(report);
  });
});

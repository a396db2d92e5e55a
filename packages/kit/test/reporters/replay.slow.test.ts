import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import fc from 'fast-check';
import { describe, expect, onTestFinished, test } from 'vitest';
import { startFaulty } from '../../../../fixtures/src/faulty/index.js';
import { sdkTargets } from '../../../../fixtures/src/peers/sdks.js';
import { listen, tokens } from '../../../../fixtures/src/sdk/index.js';
import { faults as sideDoors } from '../../../../fixtures/src/side-doors/index.js';
import { check } from '../../src/index.js';
import { render } from '../../src/reporters/index.js';
import { expanding, literal } from '../../src/reporters/shell.js';
import { twoCallers } from '../project.js';
import { exchange, finding, NASTY, report, result } from './sample.js';

const bash = async (script, env = {}) =>
  (await promisify(execFile)('bash', ['-c', script], { env: { ...process.env, ...env } })).stdout;
const canRun = await bash('command -v curl').catch(() => false);

/** The first replay command, as a person would copy it from the terminal. */
const copied = (of) => render('pretty', of).match(/^ {2}Replay\n((?: {4}.*\n)+)/m)[1];

const only = (of, protocol) => ({
  ...of,
  checks: of.checks.map((one) => ({ ...one, findings: one.findings.filter((found) => found.protocol === protocol) })),
});

describe.skipIf(!canRun)('a pasted replay (needs bash and curl)', () => {
  test.concurrent.for(sdkTargets.filter(({ name }) => name.includes('.disable()')))(
    'gets the answer again from $name',
    async ({ start, eras }, { expect }) => {
      const { config, close } = await start();
      try {
        // One principal, since over stdio each of its connections is a process.
        const viewer = { ...config.principals.viewer, hidden: { prompts: ['incident_review'] } };
        const found = await check({ ...config, principals: { viewer } }, { only: 'hidden-equals-missing/prompt' });
        const { protocols } = found.principals.find(({ name }) => name === 'viewer');
        expect(protocols).toHaveLength(eras);
        for (const protocol of protocols) {
          const script = copied(only(found, protocol));
          expect(script).not.toContain(tokens.viewer);
          expect(await bash(script, { VIEWER_AUTHORIZATION: tokens.viewer })).toContain('incident_review disabled');
        }
      } finally {
        await close();
      }
    },
  );

  test('borrows the other principal’s session where that is the fault', async () => {
    const { config, close } = await startFaulty({ faults: ['session-lends-view'] });
    onTestFinished(close);
    const { admin, viewer } = config.principals;
    const found = await check({ url: config.url, principals: { admin, viewer } }, { only: 'stale-holder/session' });
    const [worst] = found.checks[0].findings;
    const credentials = { ADMIN_AUTHORIZATION: 'admin-token', VIEWER_AUTHORIZATION: 'viewer-token' };
    const script = copied({ ...found, checks: [{ ...found.checks[0], findings: [worst] }] });
    expect(script).toMatch(/^ *handshake\(\) /);
    expect(await bash(script, credentials)).toContain(JSON.stringify(worst.exchanges.at(-1).response.result));
  });

  test('declares the capabilities without which the tool is not there', async () => {
    const fault = sideDoors.find(({ name }) => name === 'capable-tool-ungated');
    const { url, close } = await startFaulty({
      faults: [fault, { override: () => ({ versions: () => ['2025-11-25'] }) }],
    });
    onTestFinished(close);
    const script = copied(await check(twoCallers(url), { only: fault.trips }));
    expect(await bash(script, { VIEWER_AUTHORIZATION: 'viewer-token' })).toContain('Table nine owes the most.');
  });

  test('sends a server’s text exactly, and runs none of it', async () => {
    const server = await listen(async (request, response) => {
      const body = Buffer.concat(await request.toArray()).toString();
      response.end(JSON.stringify({ url: request.url, headers: request.headers, body }));
    }, '/mcp?a[0]={x}&b=${TENANT}');
    onTestFinished(server.close);
    const header = "' $(echo expanded) ${HOME} !!";
    const sent = async (more) => {
      const exchanges = [exchange('hidden', NASTY, {}, { requestHeaders: { 'mcp-name': header }, ...more })];
      const viewer = {
        name: 'viewer',
        protocols: [],
        url: server.url,
        headers: { 'x-key': '"$k" ${KEY}', 'x-none': '' },
      };
      const script = copied(
        report([result('a/b', 'fail', { findings: [finding({ exchanges })] })], { principals: [viewer] }),
      );
      return JSON.parse((await bash(script, { KEY: 'a  $b', TENANT: 't1' })).split('\r\n\r\n')[1]);
    };

    const { url, headers, body } = await sent();
    expect(url).toBe('/mcp?a[0]={x}&b=t1');
    expect(headers).toMatchObject({ 'mcp-name': header, 'x-key': '"$k" a  $b', 'x-none': '' });
    expect(JSON.parse(body).params.name).toBe(NASTY);
    expect((await sent({ query: { user: "a&b '" } })).url).toBe('/mcp?a[0]={x}&b=t1&user=a%26b+%27');
    const raw = '@{"name":"a",\n\t"name":"\x1b\'é"}\n';
    expect((await sent({ request: raw })).body).toBe(raw);
  });

  test('any word survives the shell', async () => {
    const unit = fc.oneof(
      fc.constantFrom(...'\'"`$\\!{}*~# =\n\x1b', '${A}', '$(id)', '::a', '##['),
      fc.string({ unit: 'grapheme', maxLength: 1 }),
    );
    const words = fc.sample(fc.string({ unit }), { seed: 1, numRuns: 500 });
    const echoed = async (quote) =>
      (await bash(`printf '%s\\0' ${words.map(quote).join(' ')}`, { A: 'x y' })).split('\0').slice(0, -1);
    expect(await echoed(literal)).toEqual(words);
    expect(await echoed(expanding)).toEqual(words.map((word) => word.replaceAll('${A}', 'x y')));
  });
});

test('a replay trusts the principal’s CA and presents its certificate', () => {
  const viewer = {
    name: 'viewer',
    protocols: [],
    url: 'https://127.0.0.1/mcp',
    tls: { ca: 'my ca.pem', cert: 'v.pem' },
  };
  const found = report([result('a/b', 'fail', { findings: [finding()] })], { principals: [viewer] });
  expect(copied(found)).toContain("https://127.0.0.1/mcp --cacert 'my ca.pem' --cert v.pem -i");
});

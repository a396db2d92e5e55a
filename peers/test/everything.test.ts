import { createRequire } from 'node:module';
import { check } from 'mcp-exposure';
import { expect, onTestFinished, test, vi } from 'vitest';
import { parse, stringify } from 'yaml';
import { run } from '../../packages/gateway/src/cli/program.js';
import { fileWith, start } from '../../packages/gateway/test/harness.js';

const script = createRequire(import.meta.url).resolve('@modelcontextprotocol/server-everything/dist/index.js');

test('with a policy, server-everything over stdio passes the kit, by the expectations that the policy gives', {
  timeout: 900_000,
}, async () => {
  vi.stubEnv('ADA', 'adas-token').stubEnv('BOT', 'bots-token');
  onTestFinished(() => void vi.unstubAllEnvs());
  const file = fileWith(
    stringify({
      listen: 0,
      // One of its tools fetches any URL.
      upstream: { command: [process.execPath, script], env: { GZIP_ALLOWED_DOMAINS: '127.0.0.1' } },
      callers: { ada: { token: '${ADA}', roles: ['admin'] }, bot: { token: '${BOT}', roles: ['viewer'] } },
      deny: ['gzip-file-as-resource'],
      roles: {
        admin: { tools: ['*'], prompts: ['*'], resources: ['*'] },
        viewer: {
          tools: ['echo', 'get-sum'],
          prompts: ['simple-prompt'],
          resources: ['demo://resource/dynamic/text/*'],
        },
      },
    }),
  );
  let printed = '';
  await run(['expectations', file], (text) => (printed += text));
  const { url } = await start(file);
  // By default it takes ten seconds.
  const quick = { 'trigger-long-running-operation': { duration: 0, steps: 1 } };
  const { status, reason, checks } = await check(
    { ...parse(printed), url, arguments: quick, calls: 'all' },
    { seed: 1, timing: true },
  );
  // The kit warns that a name which nobody lists may be misspelt, and that the server's own manual has it.
  const expected = ({ status, findings }) =>
    status === 'warn' && findings.every(({ items }) => `${items}` === 'gzip-file-as-resource');
  const open = checks.filter((one) => !['pass', 'skipped'].includes(one.status) && !expected(one));
  expect(open.map(({ id, reason, findings }) => [id, reason, findings[0]?.message, findings[0]?.items])).toEqual([]);
  const mentions = checks.find(({ id }) => id === 'hidden-equals-missing/mentions');
  expect(mentions.findings).toMatchObject([{ status: 'warn', cause: 'hidden-item-in-document', principal: 'ada' }]);
  expect(status, reason).toBe('pass');
});

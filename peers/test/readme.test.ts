// The README's own commands, from an empty folder. Only the ports and where the packages come from are changed.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { pageIn, protect, signInWith } from '../../fixtures/src/login/index.js';
import { inCheckout } from '../../fixtures/src/peers/launch.js';
import { readLogin } from '../../packages/kit/src/credentials/login/store.js';
import { launchChromium } from '../../scripts/chromium.js';
import { PUBLISHED, ROOT, read } from '../../scripts/workspace.js';
import { freePort, launch, scratch } from './launch.js';

async function tarballs() {
  const folder = process.env.TARBALLS ?? (await scratch());
  const pack = ['pack', '--pack-destination', folder, ...PUBLISHED.map((path) => `./${path}`)];
  if (!process.env.TARBALLS) execFileSync('npm', pack, { cwd: ROOT, stdio: 'ignore' });
  return readdirSync(folder).map((file) => join(folder, file));
}

test('install, log in twice, fail, add the gateway, pass, lock, and pass with one token', async () => {
  const leaky = await launch([process.execPath, inCheckout('examples/guard/leaky.js')], /^http:\S+/, { PORT: '0' });
  const server = await protect(leaky.match[0]);
  onTestFinished(server.close);
  const browser = await launchChromium();
  onTestFinished(() => browser.close());
  const [cwd, packed, port] = [await scratch(), await tarballs(), await freePort()];
  execFileSync('git', ['init', '--quiet'], { cwd });

  const packagesOf = (gateway) => packed.filter((file) => /-(gateway|adapter)-[^/]+$/.test(file) === gateway).join(' ');
  const steps = (name) =>
    new RegExp(`<!-- steps: ${name} -->\n\`\`\`sh\n([^\`]+)\n\`\`\``)
      .exec(read('README.md'))[1]
      .replaceAll('http://127.0.0.1:8000/mcp', server.url)
      .replaceAll('127.0.0.1:3000', `127.0.0.1:${port}`)
      .replace(/(?<=--save-dev )\S+/, (wanted) => packagesOf(wanted.endsWith('gateway')))
      .split('\n');

  function start(line, more = {}) {
    // With `yes` off, npx fails instead of fetching a package that was not installed.
    const env = { ...process.env, BROWSER: 'true', NO_COLOR: '1', npm_config_yes: 'false', ...more };
    const child = spawn('sh', ['-c', line], { cwd, env, detached: true, stdio: ['ignore', 'pipe', 'pipe'] });
    let said = '';
    for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (said += text));
    onTestFinished(() => void (child.exitCode === null && process.kill(-child.pid)));
    const closed = once(child, 'close');
    async function exits(wanted) {
      expect((await closed)[0], `${line}\n${said}`).toBe(wanted);
      return said;
    }
    return { child, exits, said: () => said };
  }

  const [install, admin, viewer, init, check] = steps('check');
  await start(install).exits(0);
  const tab = await browser.newPage();
  for (const [user, line] of Object.entries({ admin, viewer })) {
    const login = start(line);
    await signInWith(tab, await pageIn(login.child.stderr), user);
    await login.exits(0);
  }
  await start(init).exits(0);
  expect(await start(check).exits(1)).toMatch(/^FAIL enforcement\/call.*billing_export.*gateway/ms);

  const [installGateway, serve] = steps('gateway');
  await start(installGateway).exits(0);
  await expect.poll(start(serve).said, { timeout: 60_000 }).toContain(`:${port}/mcp`);
  const [again, ...lock] = steps('lock');
  expect(await start(again).exits(0)).toContain('1 of 1 hidden tool');
  for (const line of lock) await start(line).exits(0);

  const [ci] = steps('ci');
  const { accessToken } = await readLogin({ name: 'viewer', url: server.url });
  const runner = { XDG_STATE_HOME: await scratch(), VIEWER_TOKEN: accessToken };
  expect(await start(ci, runner).exits(0)).toContain('1 of 1 hidden tool');
  // Without the gateway CI goes red. With no owner to compare with, a leak in prose is quoted and left undecided.
  expect(await start(ci.replace(/ --url .*/, ''), runner).exits(3)).toContain('Invoices for January');
}, 300_000);

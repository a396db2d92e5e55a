import { join } from 'node:path';
import { check } from 'mcp-exposure';
import { buildSdk2, listenFetch, sdk2Http, tokens } from '../fixtures/dist/sdk/index.js';
import { render } from '../packages/kit/dist/reporters/index.js';
import { launchChromium } from './chromium.js';
import { ROOT } from './workspace.js';

const { url, close } = await listenFetch(sdk2Http((caller) => buildSdk2('disable', caller)));
const principals = Object.fromEntries(
  Object.entries(tokens).map(([name, token]) => [name, { headers: { Authorization: `Bearer ${token}` } }]),
);
const report = await check({ url, principals }, { seed: 1, skip: '*/completion' }).finally(close);

const browser = await launchChromium();
const page = await browser.newPage({ viewport: { width: 1100, height: 1060 } });
await page.setContent(render('html', report));
await page.screenshot({ path: join(ROOT, 'docs/report.png') });
await browser.close();

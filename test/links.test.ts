import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { brokenLinks } from '../scripts/docs/links.js';

test('the docs build finds a missing page, image or anchor', () => {
  const site = mkdtempSync(join(tmpdir(), 'site-'));
  onTestFinished(() => rmSync(site, { recursive: true }));
  const links = ['b.html', 'b.html#here', 'b.html#gone', 'c.html', '#', 'https://example.com/'];
  writeFileSync(join(site, 'a.html'), `${links.map((link) => `<a href="${link}">`).join('')}<img src="d.png">`);
  writeFileSync(join(site, 'b.html'), '<h2 id="here">');
  expect(brokenLinks(site)).toEqual(['a.html: b.html#gone', 'a.html: c.html', 'a.html: d.png']);
});

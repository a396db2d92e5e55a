import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Browser } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { chromiumPath, launchChromium } from '../../../../scripts/chromium.js';
import { printable, render } from '../../src/reporters/index.js';
import { finding, hostile, mixed, NASTY, report, result } from './sample.js';

describe.skipIf(!chromiumPath)('the HTML report (needs chromium on PATH, or CHROMIUM)', () => {
  let browser: Browser;
  let folder: string;
  beforeAll(async () => {
    folder = mkdtempSync(join(tmpdir(), 'html-report-'));
    browser = await launchChromium();
  });
  afterAll(async () => {
    await browser?.close();
    rmSync(folder, { recursive: true });
  });

  /** Opens the report from a file. The test fails if the page asks for anything else or logs an error. */
  async function open(of, viewport = { width: 1200, height: 800 }) {
    const url = pathToFileURL(join(folder, 'report.html'));
    writeFileSync(url, render('html', of));
    const page = await browser.newPage({ viewport });
    const events = [];
    page.on('request', (request) => events.push(request.url()));
    page.on('console', (message) => events.push(message.text()));
    page.on('pageerror', (error) => events.push(error.message));
    onTestFinished(async () => {
      await page.close();
      expect(events).toEqual([url.href]);
    });
    await page.goto(url.href);
    return page;
  }

  const names = Array.from({ length: 10_000 }, (_, at) => `tool_${at}`);
  const large = report([result('enforcement/call', 'fail', { findings: [finding({ items: names.slice(9000) })] })], {
    matrix: names.map((name, at) => ({
      surface: 'tools',
      name,
      visibleTo: at < 5000 ? ['admin', 'viewer'] : ['admin'],
    })),
  });

  test('opens with the verdict, the coverage and the grid, and folds hidden and missing away', async () => {
    const page = await open(mixed);
    expect(await page.locator('h1').textContent()).toBe('fail http://127.0.0.1:3000/mcp');
    const cells = await page.locator('#grid tbody tr').first().locator('> *').allTextContents();
    expect(cells).toEqual(['payroll prompts', '● listed', '○ hidden fail']);
    expect(await page.locator('.coverage li').first().textContent()).toBe('10 of 12 hidden tools tried');
    expect(await page.locator('h2').first().textContent()).toBe('Who sees what');
    expect(await page.locator('article.fail mark:visible').allTextContents()).toEqual(['disabled']);
    await page.locator('article.fail summary').first().click();
    const [hidden, missing] = await page.locator('article.fail figure').all();
    expect(await hidden.locator('mark').textContent()).toContain('disabled');
    expect(await missing.locator('mark').textContent()).toContain('not found');
    const [left, right] = [await hidden.boundingBox(), await missing.boundingBox()];
    expect(right.y).toBe(left.y);
    expect(right.x).toBeGreaterThan(left.x + left.width);
  });

  test('keeps markup as text, and fits a phone', async () => {
    const page = await open(hostile, { width: 375, height: 700 });
    expect(await page.title()).toBe('mcp-exposure: fail');
    expect(await page.locator('img').count()).toBe(0);
    expect(await page.locator('#grid tbody code').textContent()).toBe(printable(NASTY));
    expect(await page.locator('article > h3').first().textContent()).toBe(printable(NASTY));
    expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(375);
  });

  test('10,000 items are paged, searched and filtered by keyboard alone', async () => {
    const page = await open(large);
    const press = async (...keys) => {
      for (const key of keys) await page.keyboard.press(key);
    };
    const shown = async () => [
      await page.getByRole('status').textContent(),
      await page.locator('#grid tbody code').first().textContent(),
    ];
    expect(await shown()).toEqual(['1 to 10 of 10,000', 'tool_9000']);
    expect(await page.locator('*').count()).toBeLessThan(1000);

    await press('Tab', 'Enter', 'Tab');
    await page.keyboard.type('TOOL_42');
    expect(await shown()).toEqual(['1 to 10 of 111', 'tool_42']);
    await press('Tab', 'Tab', 'Tab', ...Array(12).fill('Enter'));
    expect(await shown()).toEqual(['111 to 111 of 111', 'tool_4299']);
    await press('Shift+Tab', 'Shift+Tab', 'ArrowDown');
    expect(await page.getByRole('status').textContent()).toBe('No item matches');
    await press('Shift+Tab', 'Backspace');
    expect(await shown()).toEqual(['1 to 10 of 5,000', 'tool_9000']);
  });

  test('every item of a finding and its replay open by keyboard', async () => {
    const page = await open(large);
    for (const key of ['Tab', 'Tab', 'Enter', 'Tab', 'Enter', 'Tab', 'Tab', 'Enter']) await page.keyboard.press(key);
    const [items, replay] = await page.locator('details[open] pre').allInnerTexts();
    expect(items.split('\n')).toEqual(names.slice(9000));
    expect(replay).toMatch(/^curl /);
  });
});

import { stripVTControlCharacters } from 'node:util';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { formats, render, renderCheck } from '../../src/reporters/index.js';
import { exchange, finding, hostile, mixed, NASTY, nothingHidden, report, result } from './sample.js';

const failing = (...findings) => render('pretty', report([result('enforcement/call', 'fail', { findings })]));
const lastLine = (text) => text.trimEnd().split('\n').at(-1);

test('failures come before warnings, and the worst of them first', () => {
  const text = failing(
    finding({ status: 'warn', severity: 'execution' }),
    finding({ severity: 'existence' }),
    finding({ severity: 'execution' }),
  );
  expect(text.match(/^\w+ enforcement\/call \(\w+\)$/gm)).toEqual([
    'FAIL enforcement/call (execution)',
    'FAIL enforcement/call (existence)',
    'WARN enforcement/call (execution)',
  ]);
});

test('a cause is shown once, and each principal keeps its own items', () => {
  const items = Array.from({ length: 30 }, (_, at) => `tool_${at}`);
  const everywhere = ['viewer', 'guest'].flatMap((principal) =>
    ['2025-11-25', '2026-07-28'].map((protocol) => finding({ principal, protocol, items })),
  );
  const text = failing(...everywhere, finding({ principal: 'editor', items: ['tool_3'] }));
  expect(text.split(finding().message)).toHaveLength(2);
  expect(text).toMatch(
    /viewer, guest on 2025-11-25, 2026-07-28\n.*tool_7 and 22 more\n.*editor on 2026-07-28\n.*tool_3\n/,
  );
});

test('a cause that two checks find is shown once, with both fixes', () => {
  const text = render('pretty', report(['b/b', 'a/a'].map((id) => result(id, 'fail', { findings: [finding()] }))));
  expect(text.match(/^FAIL .*\)$/gm)).toEqual(['FAIL a/a, b/b (existence)']);
  expect(text).toMatch(/How to fix a\/a\.\n +How to fix b\/b\./);
});

test('a long answer is shown from where it names the item', () => {
  const prompts = [...Array.from({ length: 500 }, (_, at) => `public_${at}`), 'payroll'];
  const text = failing(finding({ exchanges: [exchange('hidden', 'all', { result: { prompts } })] }));
  expect(text).toMatch(/^ {2}Got .{0,100}"payroll"/m);
});

test('the diff marks only what differs', () => {
  expect(failing(finding()).match(/^ {2}[-+] .*/gm)).toEqual([
    '  - missing  prompts/get {"name":"qwzxkvb"}',
    '  + hidden   prompts/get {"name":"payroll"}',
    '  -     "message": "Prompt qwzxkvb not found"',
    '  +     "message": "Prompt payroll disabled"',
  ]);
});

test('a difference in the status or a header shows, and one in the date does not', () => {
  const text = failing(
    finding({
      exchanges: [
        exchange('hidden', 'a', {}, { status: 403, headers: { date: 'Monday', 'x-denied': 'tier' } }),
        exchange('missing', 'b', {}, { status: 404, headers: { date: 'Sunday' } }),
      ],
    }),
  );
  expect(text).toContain('  - HTTP 404\n  + HTTP 403\n  + x-denied: tier\n');
  expect(text).not.toContain('Monday');
});

test('a difference at the far end of a huge answer is found, and the rest is cut', () => {
  const rows = Array.from({ length: 20_000 }, (_, at) => at);
  const answer = (role, end) => exchange(role, 'a', { result: { rows, text: `${'x'.repeat(5000)} ${end}` } });
  const text = failing(finding({ exchanges: [answer('hidden', 'secret'), answer('missing', 'nothing')] }));
  expect(text).toMatch(/^ {2}\+ .*secret/m);
  expect(text.length).toBeLessThan(4000);
});

test('a story is numbered, and replayed by its seed', () => {
  const text = failing(finding({ story: ['admin calls a tool that throws', 'viewer lists tools'] }));
  expect(text).toMatch(/1\. admin calls a tool that throws\n +2\. viewer lists tools/);
  expect(text).toContain('npx mcp-exposure check mcp-exposure.config.yaml --only enforcement/call --seed 7');
});

test('the untried lines come before the flag', () => {
  expect(render('pretty', mixed)).toMatch(/^untried:\n[\s\S]*^Or try them with --calls all\./m);
});

test.each([
  ['a.yml', parse],
  ['a.json', (lines) => JSON.parse(`{ ${lines} "rate": 1 }`)],
  ['a.ts', (lines) => new Function(`return { ${lines} }`)()],
])('the untried lines can be pasted into %s', (config, load) => {
  const names = [NASTY, 'a: b', 'no'];
  const checks = names.map((name) => result('enforcement/call', 'inconclusive', { untried: { tools: [name, 'no'] } }));
  const [lines] = render('pretty', report(checks, { config })).match(/^"?untried[\s\S]*?\n(?=\n)/m);
  expect(load(lines).untried).toEqual({ tools: names, reason: expect.any(String) });
});

test('a missing hook comes with lines for the config, and a sample with its size', () => {
  const text = render('pretty', mixed);
  expect(parse(text.match(/^hooks:\n.*/m)[0])).toEqual({ hooks: { policy: ['./hook', 'policy'] } });
  expect(text).toContain('20 of 5,000 probed under doc://{id}');
});

test('the last line counts every status and says what would decide the rest', () => {
  expect(lastLine(render('pretty', mixed))).toBe(
    'FAIL 1 failed, 1 undecided, 1 warned, 1 passed, 1 skipped. ' +
      'To decide more: accept the untried items or pass --calls all; add the hook policy.',
  );
  expect(lastLine(render('pretty', nothingHidden))).toMatch(
    /^INCONCLUSIVE .* Nothing was hidden from any principal\.$/,
  );
});

test('colour changes nothing else', () => {
  const coloured = render('pretty', hostile, { color: true });
  expect(coloured).toContain('\x1b[31mFAIL');
  expect(stripVTControlCharacters(coloured)).toBe(render('pretty', hostile));
});

test.each(formats)('%s holds no control character and no line of the server’s making', (format) => {
  const text = render(format, hostile);
  expect(text.replaceAll('\n', '')).not.toMatch(/[\p{Cc}\p{Cf}\p{Cs}\uffff]/u);
  expect(text).not.toMatch(/^\s*PASS forged/m);
  expect(text).toContain('u001b');
});

test('one check reads as it does in the whole report', () => {
  const text = renderCheck(mixed.checks[3], mixed);
  expect(render('pretty', mixed)).toContain(text.slice(0, text.indexOf('Requirement:')));
  expect(text).toContain('Prompt payroll disabled');
  expect(renderCheck(mixed.checks[4], mixed)).toMatch(/Two tools were not called[\s\S]*untried:/);
});

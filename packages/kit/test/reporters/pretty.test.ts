import { stripVTControlCharacters } from 'node:util';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { formats, printable, render, renderCheck } from '../../src/reporters/index.js';
import { exchange, finding, hostile, mixed, NASTY, nothingHidden, report, result } from './sample.js';

const failing = (...findings) => render('pretty', report([result('enforcement/call', 'fail', { findings })]));
const lastLine = (text) => text.trimEnd().split('\n').at(-1);

test('failures come before warnings, and the worst of them first', () => {
  const findings = [
    finding({ cause: 'a', status: 'warn', severity: 'execution' }),
    finding({ cause: 'b', severity: 'existence' }),
    finding({ cause: 'c', severity: 'execution' }),
  ];
  const text = render('pretty', report([result('enforcement/call', 'fail', { findings })]), { verbose: true });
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

test('a cause that two checks find is shown once, at its worst, with that fix and every item', () => {
  const both = report([
    result('a/a', 'fail', { findings: [finding({ items: ['payroll', 'bonus'] })] }),
    result('b/b', 'fail', { findings: [finding({ severity: 'execution', message: 'It runs.' })] }),
  ]);
  const text = render('pretty', both);
  expect(text.match(/^FAIL .*\)\n.*/gm)).toEqual(['FAIL b/b, a/a (execution)\n  It runs.']);
  expect(text).toMatch(/Items +payroll, bonus\n/);
  expect(text).toMatch(/Fix +How to fix b\/b\.\n +Replay/);
  expect(lastLine(text)).toMatch(/^FAIL 2 failed/);
});

test('what the baseline knows stays apart from a new failure of the same cause', () => {
  const text = failing(finding(), finding({ status: 'warn', known: 'due in May', items: ['bonus'] }));
  expect(text).toMatch(/Items +payroll\n[\s\S]*bonus\. Known: due in May\n/);
});

test('a doubt is shown once, with its answer and the line that settles it', () => {
  const answer = exchange('hidden', 'payroll', { result: { text: 'Nur für das Büro.' } });
  const doubt = { reason: 'only words would tell', exchange: answer, settle: 'refusals: ["Nur für"]' };
  const checks = ['a', 'b'].map((id) => result(id, 'inconclusive', { doubts: [{ ...doubt, items: [`tool_${id}`] }] }));
  expect(render('pretty', report(checks)).match(/^INCONCLUSIVE a[\s\S]*?\n\n/gm)).toEqual([
    `INCONCLUSIVE a, b
  only words would tell
  Items    tool_a, tool_b
  Sent     viewer: prompts/get {"name":"payroll"}
  Got      HTTP 200 {"result":{"text":"Nur für das Büro."}}
  Settle   refusals: ["Nur für"]\n\n`,
  ]);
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

test('for what writes, --calls invalid is recommended first and `untried` last', () => {
  const steps = (of) => render('pretty', of).match(/(?<=with )--calls invalid|(?<=or pass )--calls all|^untried:/gm);
  const needingAll = report([{ ...mixed.checks[4], needsCalls: 'all' }]);
  expect(steps(mixed)).toEqual(['--calls invalid', 'untried:']);
  expect(steps(needingAll)).toEqual(['--calls all', 'untried:']);
  expect(steps({ ...needingAll, writers: { tools: 1 } })).toEqual(['--calls invalid', '--calls all', 'untried:']);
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

test('skipped checks are one line, and --verbose adds their reasons and lines for the hooks', () => {
  const [brief, verbose] = [render('pretty', mixed), render('pretty', mixed, { verbose: true })];
  expect(brief).toMatch(/^skipped +1 check\. --verbose/m);
  expect(brief).not.toMatch(/No policy hook|^hooks:/m);
  expect(brief).toContain('20 of 5,000 probed under doc://{id}');
  expect(verbose).toMatch(/^skipped +listing\/live\n +No policy hook/m);
  expect(parse(verbose.match(/^hooks:\n.*/m)[0])).toEqual({ hooks: { policy: ['./hook', 'policy'] } });
});

test('the last line counts every status, gives the coverage and says what would try the rest', () => {
  expect(lastLine(render('pretty', mixed))).toBe(
    'FAIL 1 failed, 1 undecided, 1 warned, 1 passed, 1 skipped. ' +
      '10 of 12 hidden tools tried, 1 of 1 hidden prompts tried. To try the rest, pass --calls invalid.',
  );
  expect(lastLine(render('pretty', nothingHidden))).toMatch(
    /^INCONCLUSIVE .* No hidden item to try\. Nothing was hidden from any principal\.$/,
  );
});

test('colour changes nothing else', () => {
  const coloured = render('pretty', hostile, { color: true });
  expect(coloured).toContain('\x1b[31mFAIL');
  expect(stripVTControlCharacters(coloured)).toBe(render('pretty', hostile));
});

test.each(formats)('%s holds no control character and no line of the server’s making', (format) => {
  const text = render(format, hostile, { verbose: true });
  expect(text.replaceAll('\n', '')).not.toMatch(/[\p{Cc}\p{Cf}\p{Cs}\uffff]/u);
  expect(text).not.toMatch(/^\s*PASS forged/m);
  expect(text).not.toMatch(/^\s*::|##\w*\[/m);
  expect(text).toContain('u001b');
});

test('colons that no runner obeys stay as they are', () => {
  const text = 'std::error::Error at http://[::ffff:7f00:1]/ and ::1 ## [a]';
  expect(printable(text)).toBe(text);
});

test('one check reads as it does in the whole report', () => {
  const text = renderCheck(mixed.checks[3], mixed);
  expect(render('pretty', mixed)).toContain(text.slice(0, text.indexOf('Requirement:')));
  expect(text).toContain('Prompt payroll disabled');
  expect(renderCheck(mixed.checks[4], mixed)).toMatch(/not called\n +Items +user_purge, no[\s\S]*untried:/);
});

import { createRequire } from 'node:module';
import MarkdownIt from 'markdown-it';
import { SaxesParser } from 'saxes';
import { describe, expect, test } from 'vitest';
import { printable, render } from '../../src/reporters/index.js';
import { project } from '../project.js';
import { finding, hostile, mixed, NASTY, nothingHidden, report, result } from './sample.js';

test('JSON parses back to the report', () => {
  expect(JSON.parse(render('json', hostile))).toEqual(hostile);
});

describe('JUnit', () => {
  function elements(of) {
    const found = [];
    const parser = new SaxesParser();
    parser.on('opentag', ({ name, attributes }) => found.push({ tag: name, ...attributes }));
    parser.write(render('junit', of)).close();
    return found;
  }

  test('has a test for each check, and an undecided one is an error', () => {
    const [totals, ...rest] = elements(mixed);
    expect(totals).toMatchObject({ tag: 'testsuites', tests: '5', failures: '1', errors: '1' });
    expect(rest.filter(({ tag }) => tag !== 'testsuite').map(({ tag, name }) => name ?? tag)).toEqual([
      'listing/pages',
      ...['listing/live', 'skipped'],
      ...['hidden-equals-missing/tool', 'system-out'],
      ...['hidden-equals-missing/prompt', 'failure'],
      ...['enforcement/call', 'error'],
    ]);
  });

  test('gives each test, each suite and the run a time', () => {
    const times = elements(mixed).filter(({ tag }) => tag.startsWith('test'));
    expect(times.map(({ time }) => Number(time))).toEqual([0.8, 0, 0, 0, 0.25, 0, 0.25, 0, 0]);
  });

  test('is not green when nothing was hidden', () => {
    expect(elements(nothingHidden).at(-1)).toMatchObject({ tag: 'error', message: nothingHidden.reason });
  });

  test('keeps markup as text', () => {
    const leaves = elements(hostile).filter(({ tag }) => !tag.startsWith('test'));
    expect(leaves).toMatchObject(['failure', 'error', 'skipped'].map((tag) => ({ tag, message: printable(NASTY) })));
  });
});

describe('SARIF', () => {
  // The schema is draft 4, so it takes the ajv that its package brings.
  const fromPackage = createRequire(createRequire(import.meta.url).resolve('@microsoft/jest-sarif/package.json'));
  const Ajv = fromPackage('ajv');
  const validate = new Ajv({ schemaId: 'id', format: 'full', meta: false })
    .addMetaSchema(fromPackage('ajv/lib/refs/json-schema-draft-04.json'))
    .compile(fromPackage('./lib/schemas/sarif-2.1.0-rtm.5.json'));
  const log = (of) => JSON.parse(render('sarif', of));
  const known = report([result('a/b', 'warn', { findings: [finding({ status: 'warn', known: 'fix planned' })] })]);
  const oddPath = { ...mixed, config: 'my configs\\100% é.yaml' };

  test.each(Object.entries({ mixed, hostile, nothingHidden, known, oddPath }))('%s meets the schema', (_, of) => {
    validate(log(of));
    expect(validate.errors).toBeNull();
    expect(validate({ ...log(of), version: '2' })).toBe(false);
  });

  test('has a result for each cause, under its rule', () => {
    const [{ results, tool }] = log(mixed).runs;
    expect(results.map(({ level, ruleId, ruleIndex }) => [level, ruleId, tool.driver.rules[ruleIndex].id])).toEqual([
      ['error', 'hidden-equals-missing/prompt', 'hidden-equals-missing/prompt'],
      ['warning', 'hidden-equals-missing/tool', 'hidden-equals-missing/tool'],
    ]);
  });

  test('leaves out what the baseline knows', () => {
    expect(log(known).runs[0].results).toEqual([]);
  });

  test('a fingerprint follows the cause, and not its words, items or severity', () => {
    const fingerprints = (...findings) =>
      log(report([result('a/b', 'fail', { findings })])).runs[0].results.map(
        ({ partialFingerprints }) => partialFingerprints.primaryLocationLineHash,
      );
    const [first, second] = fingerprints(finding(), finding({ cause: 'another' }));
    expect(first).not.toBe(second);
    expect(fingerprints(finding({ message: 'Reworded.', items: ['x'], severity: 'content' }))).toEqual([first]);
  });

  test.each([
    ['c.yaml', 'viewer: &v {}\r\nprincipals:\r\n  # viewer:\r\n  admin: { hidden: viewer }\r\n  viewer:\r\n', 5],
    ['c.json', '{\n  "principals": {\n    // "viewer": {},\n    "admin": {}, "viewer": {}\n  }\n}', 4],
    ['c.ts', "export default {\n  url,\n  principals: { admin: {},\n    'viewer': {} },\n};", 4],
    ['c.js', 'export default {\n  url,\n  principals: accounts(),\n};', 3],
  ])('points at the principal’s line in %s, from the repository’s root', (name, text, startLine) => {
    const { path } = project({ '.git': '', [`apps/my api/${name}`]: text });
    const [{ locations }] = log({ ...mixed, config: path(`apps/my api/${name}`) }).runs[0].results;
    expect(locations).toEqual([
      { physicalLocation: { artifactLocation: { uri: `apps/my%20api/${name}` }, region: { startLine } } },
    ]);
  });

  test('says that the run ended, and that nothing was hidden', () => {
    expect(log(nothingHidden).runs[0].invocations[0]).toMatchObject({
      executionSuccessful: true,
      toolExecutionNotifications: [{ level: 'warning', message: { text: nothingHidden.reason } }],
    });
  });

  test('makes no link or placeholder of a name', () => {
    expect(log(hostile).runs[0].results[0].message.text).toContain(
      '\\[link\\](http://127.0.0.1/) !\\[i\\](x) **b** {{0}}',
    );
  });
});

describe('GitHub summary', () => {
  const rendered = (of) => new MarkdownIt({ html: true, linkify: true }).render(render('github', of));
  const tags = (of) => new Set(rendered(of).match(/(?<=<)[a-z]\w*/g));

  test('has the verdict, the diff and a row for each check', () => {
    const page = rendered(mixed);
    expect(page).toContain('<h2>mcp-exposure: FAIL</h2>');
    expect(page).toMatch(/language-diff[^<]*\+ +&quot;message&quot;: &quot;Prompt payroll disabled/);
    expect(page.match(/<tr>/g)).toHaveLength(1 + mixed.checks.length);
  });

  test('keeps markup as text', () => {
    expect(tags(hostile)).toEqual(tags(mixed));
    const text = rendered(hostile).replaceAll('<!---->', '');
    expect(text).toContain(`<td>${new MarkdownIt().utils.escapeHtml(printable(NASTY))}</td>`);
  });

  test('stays under the size that GitHub accepts, and says what it left out', () => {
    const findings = Array.from({ length: 3000 }, (_, at) => finding({ cause: `cause-${at}` }));
    const text = render('github', report([result('a/b', 'fail', { findings })]));
    expect(Buffer.byteLength(text)).toBeLessThan(2 ** 20);
    expect(text).toMatch(/[\d,]+ more findings/);
  });
});

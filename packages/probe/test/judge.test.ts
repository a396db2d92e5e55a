import { describe, expect, test } from 'vitest';
import { succeeded } from '../src/judge/answer.js';
import { showsTrouble, wordingOf } from '../src/judge/trouble.js';
import { judge } from '../src/judge/verdict.js';
import { digest } from '../src/model/digest.js';

const answer = (body, more) => ({
  principal: 'viewer',
  transport: 'http',
  request: {},
  status: 200,
  response: { jsonrpc: '2.0', id: 1, ...body },
  sentinel: 'served',
  ...more,
});
const result = (text, more) => answer({ result: { content: [{ type: 'text', text }] } }, more);
const toolError = (text, more) => answer({ result: { content: [{ type: 'text', text }], isError: true } }, more);
const error = (message, more) => answer({ error: { code: -32602, message } }, more);
const json = (value, more) => result(JSON.stringify(value), more);

const missing = error('Unknown tool: pay_qzxv');
const data = result('Fourteen invoices are late.');
const validation = { answer: toolError('Validation failed: shelf must be a string'), names: ['find', 'shelf'] };
const definition = { name: 'pay_bill', inputSchema: { properties: { card: {} }, required: ['card'] } };

/** Gives the judge what it asks for from `seen`, and says what it asked for. A repeat gets the same answers. */
function decide({ same, ...seen }) {
  const { control = null, again = control, ownersMissing = null, incomplete = null, gone = false, ...known } = seen;
  const { repeat = { missing, ...known }, validation = null, ...given } = known;
  const further = { control, again, ownersMissing, incomplete, gone, repeat, validation };
  const base = { missing, gives: 'execution', names: ['pay_bill', 'pay_qzxv'], refusals: [], definition };
  const all = { ...base, where: same ? [] : ['body'], ...given };
  const asked = [];
  for (let judgement = judge(all); ; judgement = judge(all)) {
    if (judgement.outcome) return { ...judgement, asked };
    asked.push(judgement.needs);
    all[judgement.needs] = further[judgement.needs];
  }
}

const alike = (hidden, more) => ({ same: true, hidden, missing: hidden, ...more });

describe.each([
  [
    'served',
    {
      "the owner's result": { hidden: data, control: data },
      'a result that reads as a denial': {
        hidden: result('Access denied: 3 times'),
        control: result('Access denied: 14 times'),
      },
      'other records of the same fields': {
        hidden: json({ rows: [{ city: 'Graz' }] }),
        control: json({ rows: [{ city: 'Lyon' }] }),
      },
      'what a second control gets': { hidden: data, control: toolError('Busy'), again: data },
      'an image': { hidden: answer({ result: { content: [{ type: 'image', data: 'AAAA' }] } }) },
      "the owner's result, although `refusals` matches it": { hidden: data, control: data, refusals: [/late/] },
      'a refusal after which the effects hook counts a run': alike(missing, { ran: true }),
      'without an owner, a result that minds the arguments': {
        hidden: data,
        incomplete: { hidden: toolError('No'), missing },
      },
    },
  ],
  ['dispatched', { "the owner's failure": { hidden: toolError('No database'), control: toolError('No database') } }],
  [
    'content',
    {
      'a refusal that quotes the result': {
        hidden: toolError('Not for you: Fourteen invoices are late.'),
        control: data,
      },
    },
  ],
  [
    'schema',
    {
      "the owner's validation error": {
        invalid: true,
        hidden: toolError('Bad input'),
        control: toolError('Bad input'),
      },
      'without an owner, what a read-only tool says of its arguments': {
        hidden: toolError('Validation failed: card must be a string'),
        validation,
      },
    },
  ],
  [
    'exists',
    {
      'an error, while the owner is served': { hidden: toolError('Nein.'), control: data },
      'a result that `refusals` describes': { hidden: result('Nein.'), control: data, refusals: [/^Nein/] },
      'a 403 without an owner': { hidden: error('No', { status: 403 }) },
      'an incomplete write that is not refused as validation does': {
        writes: true,
        invalid: true,
        hidden: toolError('Nein.'),
        validation,
      },
    },
  ],
  [
    'unclear',
    {
      "a result unlike the owner's": { hidden: result('Sorry, that is for the front desk.'), control: data },
      'the same envelope around other words': {
        hidden: json({ status: 'no', message: 'Staff only' }),
        control: json({ status: 'ok', message: 'Paid' }),
      },
      'a result that other hidden items share': { hidden: result('Nein.'), control: data, knownRefusal: true },
      'an error without an owner': { hidden: toolError('Nein.'), validation },
      'a refusal that echoes the arguments': {
        hidden: toolError('No: a'),
        incomplete: { hidden: toolError('No'), missing: error('Other') },
      },
      'an incomplete write whose error names the argument': {
        writes: true,
        invalid: true,
        hidden: toolError('Give card'),
        validation,
      },
      'an incomplete write that gets a result': { writes: true, invalid: true, hidden: result('Done.'), validation },
    },
  ],
  [
    'concealed',
    {
      "the decoy's answer, while the sentinel and the owner are served": alike(missing, { control: data }),
      "what the owner's decoy gets, for a caller with no sentinel": alike(error('No', { sentinel: 'none' }), {
        ownersMissing: error('No'),
        control: data,
      }),
    },
  ],
  [
    'blind',
    {
      'what the owner gets too': alike(missing, { control: missing }),
      'an incomplete write, where validation answers as a missing tool does': alike(error('No'), {
        writes: true,
        invalid: true,
        validation: { answer: error('No'), names: [] },
      }),
    },
  ],
  ['gone', { 'a resource that has left its list': alike(missing, { gives: 'content', control: missing, gone: true }) }],
  [
    'unanswered',
    {
      'a 502': { hidden: answer({}, { failure: 'HTTP 502' }) },
      'what the sentinel gets too': alike(result('Token expired', { sentinel: 'same' }), {
        ownersMissing: missing,
        control: data,
      }),
      "an answer that nothing shows to be a missing tool's": alike(error('Slow down', { sentinel: 'none' }), {
        ownersMissing: missing,
        control: data,
      }),
      "an error that the caller's own tools get": {
        hidden: toolError('Slow down', { sentinel: 'same' }),
        control: data,
      },
      'a result that does not come again': { hidden: data, control: data, repeat: { hidden: missing, missing } },
      'a control that failed': alike(missing, { control: answer({}, { failure: 'HTTP 502' }) }),
    },
  ],
])('%s', (outcome, rows) => {
  test.each(Object.entries(rows))('%s', (_, seen) => expect(decide(seen).outcome).toBe(outcome));
});

test.each([
  ['answers as a missing one', alike(missing)],
  ['is refused with a 403', { hidden: error('No', { status: 403 }) }],
  ['is refused as a read-only one was', { hidden: toolError('Nein.'), knownRefusal: true }],
])('a tool that writes and %s is not run for its owner', (_, seen) => {
  expect(decide({ ...seen, writes: true }).asked).toEqual([]);
});

test('a leak is repeated, unless it writes', () => {
  expect(decide({ hidden: data, control: data }).asked).toEqual(['control', 'repeat']);
  expect(decide({ hidden: data, control: data, writes: true }).asked).toEqual(['control']);
});

test('`success: false` is a failure from an ability tool only', () => {
  expect([undefined, true].map((enveloped) => succeeded(json({ success: false }, { enveloped })))).toEqual([
    true,
    false,
  ]);
});

test.each([
  ['it is served', data, false],
  ['it is served other data', result('All paid.'), false],
  ['it gets the notice, unmarked', result('Espere 30 s'), true],
  ['it gets any error', toolError('Nein.'), true],
  ['it gets no answer', answer({}, { failure: 'HTTP 502' }), true],
])('a sentinel shows trouble or not when %s', (_, now, trouble) => {
  expect(showsTrouble({ now, usual: data }, wordingOf(result('Espere 12 s')))).toBe(trouble);
});

test('digests are small, and differ where the answers do', () => {
  const [a, b] = ['a', 'b'].map((last) => JSON.stringify(digest(result(`${'row '.repeat(100_000)}${last}`))));
  expect(a.length).toBeLessThan(5000);
  expect(a).not.toBe(b);
  expect(digest(data)).toBe(data);
});

import { expect, test } from 'vitest';
import { excerptOf } from '../../src/reporters/excerpt.js';
import { exchange, finding } from './sample.js';

const text = (words) => ({ result: { content: [{ type: 'text', text: words }] } });
const unknown = (name) => ({ error: { code: -32602, message: `Unknown tool: ${name}` } });
const decoy = exchange('missing', 'qwzxkvb', unknown('qwzxkvb'));

test.each([
  ['other words than a missing item gets', {}, 'Prompt payroll «disabled»'],
  ['a result', { exchanges: [exchange('hidden', 'payroll', text('14 are late')), decoy] }, '«14 are late»'],
  [
    'another status with the same words',
    { exchanges: [exchange('hidden', 'payroll', unknown('payroll'), { status: 403 }), decoy] },
    'HTTP «403» {"error":{"code":-32602,"message":"Unknown tool: payroll"}}',
  ],
  [
    'what the check named, far into an answer',
    { leaked: ['a.b (c)'], exchanges: [exchange('hidden', 'x', text(`${'-'.repeat(900)} a.b (c)!`)), decoy] },
    `…${'-'.repeat(119)} «a.b (c)»!`,
  ],
  [
    'an item outside any text',
    { exchanges: [exchange('hidden', 'x', { result: { _meta: { see: 'payroll' } } })] },
    'HTTP 200 {"result":{"_meta":{"see":"«payroll»"}}}',
  ],
])('the excerpt marks %s', (_, more, expected) => {
  const passages = excerptOf(finding(more));
  expect(passages.map(({ text, leaked }) => (leaked ? `«${text}»` : text)).join('')).toBe(expected);
});

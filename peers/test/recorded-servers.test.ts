import { expect, test } from 'vitest';
import { readRecording, saddle, wordpress, wordpressListFilterOnly, yii3 } from '../../fixtures/src/recorded/index.js';

const TOKEN = /<confirm-token-\d+>|\b[0-9a-f]{32}\b/g;
const comparable = ({ status, response: { id, ...body } }) => ({
  status,
  body: JSON.stringify(body, Object.keys(keysOf(body)).sort()).replace(TOKEN, 'TOKEN'),
});

function keysOf(value) {
  const keys = {};
  JSON.stringify(value, (key, member) => Object.assign(keys, { [key]: true }) && member);
  return keys;
}

// Handshakes at other versions, sessions and batches are the HTTP side's; other states have a row of their own.
const elsewhere = /session|header|delete$|notification|initialize-2|http-|batch|tools-list-all/;
const saddleRow = (transport, state, more = '$^') => [
  `saddle ${transport}/${state}`,
  'saddle',
  () => saddle({ transport, state }),
  new RegExp(`^${transport}/(${state}/(?!create-post|call-hidden-bad-enum|list-plugins|call-capability)|${more})`),
];

test.each([
  ['yii3', 'yii3-mcp', yii3, /^[^/]+$/],
  ['yii3 at page size 1', 'yii3-mcp', () => yii3({ pageSize: 1 }), /^page-size-1\//],
  ['wordpress', 'wordpress-mcp-adapter', wordpress, /^(?!custom-server|list-filter-only)/],
  ['wordpress list-filter-only', 'wordpress-mcp-adapter', wordpressListFilterOnly, /^list-filter-only\//],
  ...['builtin', 'adapter'].flatMap((transport) => [
    saddleRow(transport, 'read-tier'),
    saddleRow(transport, 'write-tier', 'confirm/'),
    saddleRow(transport, 'admin-tier'),
    saddleRow(transport, 'disabled'),
    saddleRow(transport, 'one-disabled'),
  ]),
])('%s answers each recorded request as the real server did', (_, file, start, cases) => {
  const server = start();
  const entries = readRecording(file).entries.filter(
    (entry) => cases.test(entry.case) && !elsewhere.test(entry.case) && entry.status !== 401,
  );
  expect(entries.length).toBeGreaterThan(2);
  let token: string | undefined;
  for (const entry of entries) {
    const answer = server.answer(entry.principal, JSON.parse(JSON.stringify(entry.request).replace(TOKEN, token)));
    token = JSON.stringify(answer.response).match(TOKEN)?.[0] ?? token;
    const label = `${entry.case} as ${entry.principal}`;
    if (entry.note?.startsWith('tools trimmed')) {
      const { tools } = answer.response.result;
      expect(tools, label).toHaveLength(Number(entry.note.match(/from (\d+)/)[1]));
      expect(tools, label).toEqual(expect.arrayContaining(entry.response.result.tools));
    } else {
      expect.soft(comparable(answer), label).toEqual(comparable(entry));
    }
  }
});

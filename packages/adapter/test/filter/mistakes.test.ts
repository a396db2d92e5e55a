import { expect, test } from 'vitest';
import { entryOf } from '../../src/filter/catalog.js';
import { findMistake } from '../../src/filter/mistakes.js';

const TOOLS =
  'fines-report get_user settings_get crop_image export_v2 debugger unlock_account billing_export listInvoices';
const ENTRIES = [
  ...TOOLS.split(' ').map((name) => entryOf('tool', name, {}, (item) => ({ ...item, tags: ['internal', 'pro'] }))),
  entryOf('resource', 'doc://staff/salaries', { name: 'pay' }),
  entryOf('resource', 'app://r/a', {}),
  entryOf('template', 'doc://pages/{area}/{page}', { name: 'pages' }),
];

test.each([
  ['fines_report', 'fines-report'],
  ['Fines-Report', 'fines-report'],
  ['finesreport', 'fines-report'],
  ['fines-reprot', 'fines-report'],
  ['fine-report', 'fines-report'],
  ['ines-report', 'fines-report'],
  [' fines-report', 'fines-report'],
  ['fines/report', 'fines-report'],
  ['list_invoices', 'listInvoices'],
  ['billing-*', 'billing_export'],
  ['biling_*', 'billing_export'],
  ['*_reprot', 'fines-report'],
  ['tag:Internal', 'tag:internal'],
  ['internal', 'tag:internal'],
  ['pay', 'doc://staff/salaries'],
  ['doc://staff/salarie', 'doc://staff/salaries'],
  ['doc://Staff/*', 'doc://staff/salaries'],
  ['tags:internal', 'tag:internal'],
  ['#internal', 'tag:internal'],
  ['get_user, crop_image', 'get_user'],
  ['^get_.*$', 'get_*'],
  ['(get|put)_user', 'get_user'],
  ['billing_{export,import}', 'billing_export'],
  ['doc://staff/', 'doc://staff/*'],
  ['doc://pages/:area/:page', 'doc://pages/{area}/{page}'],
  ['tag:por', 'tag:pro'],
  ['doc://pages/{page}', 'doc://pages/{area}/{page}'],
  ['pages', 'doc://pages/{area}/{page}'],
  ['doc://pages/{a}/{b}', 'doc://pages/{area}/{page}'],
])('%j was meant to be %j', (pattern, meant) => {
  expect(findMistake(pattern, ENTRIES)).toMatchObject({ meant });
});

test.each([
  'set_user',
  'set_*',
  'drop_*',
  'export_v1',
  'debug_*',
  'lock_account',
  'app://r/b',
  'tag:ops',
  'tag:pre',
  'delete_*',
  'billing_import',
  'app://s{?q,get_user}',
])('%j is another name, and no slip', (pattern) => expect(findMistake(pattern, ENTRIES)).toBe('unmatched'));

test.each(['*', 'fines-*', 'tag:int*', 'doc://pages/ops/*', 'doc://pages/ops/plan'])(
  '%j matches, or may under a template',
  (pattern) => {
    expect(findMistake(pattern, ENTRIES)).toBeUndefined();
  },
);

test('a template that serves every URI does not hide a slip', () => {
  const entries = [...ENTRIES, entryOf('template', 'doc://{+path}', {})];
  expect(findMistake('doc://staf/*', entries)).toMatchObject({ meant: 'doc://staff/salaries' });
  expect(findMistake('doc://stuff-room/*', entries)).toBeUndefined();
});

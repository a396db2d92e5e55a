import { describe, expect, test } from 'vitest';
import { bisect, noObjections } from '../src/collect/tenancy/bisect.js';
import { fragmentOf, invent } from '../src/collect/tenancy/invented.js';
import { affinity, fits, MATCHED } from '../src/collect/tenancy/matching.js';
import { judgeCrossing } from '../src/judge/tenancy/crossing.js';
import { fold, holds } from '../src/judge/tenancy/forms.js';
import { reservedFrom, standingOf } from '../src/judge/tenancy/standing.js';
import { excerpt, receivedIn, valuesIn } from '../src/judge/tenancy/values.js';

const answer = (text, id = '', isError = undefined) => ({
  request: { params: { arguments: { id } } },
  status: 200,
  response: { jsonrpc: '2.0', id: 1, result: { content: [{ type: 'text', text }], isError } },
});
const slot = (name, key, schema = {}) => ({ item: { kind: 'tool' }, name, key, path: [key], schema, required: true });

describe('the values in an answer', () => {
  test.for([
    ['{"loans":[{"id":7,"title":"Salt Road"}]}', ['id=7', 'title=Salt Road']],
    ['{"id":"A-1"}\n{"id":"A-2"}', ['id=A-1', 'id=A-2']],
    ['Two rows:\n```json\n[{"ref":"A-1"}]\n```', ['ref=A-1']],
    ['| Nr | Betreff |\n|---|---|\n| 12 | Neue Möbel |', ['Nr=12', 'Betreff=Neue Möbel']],
    ['ref;subject\r\nA-1;Rent review', ['ref=A-1', 'subject=Rent review']],
    ['**Owner:** ada@acme.example\nState: open', ['Owner=ada@acme.example', 'State=open']],
    ['Invoice #42 "Crane hire" is due.', ['Invoice=42', '=Crane hire']],
    ['Signed in as ada, org acme.', ['user=ada', 'org=acme']],
    ['<doc id="9"><title>Rent review</title></doc>', ['id=9', 'title=Rent review']],
    ['文書A-101「山田商事の見積書」', ['=A-101', '=山田商事の見積書']],
    ['See https://app.example/deals/D-77?tab=2.', ['deals=D-77']],
  ])('%j', ([text, expected]) => {
    expect(valuesIn(answer(text)).map(({ key, text }) => `${key}=${text}`)).toEqual(expect.arrayContaining(expected));
  });

  test('hold no time, and nothing of a tool that a search describes', () => {
    const text = JSON.stringify({ at: '2026-01-02T03:04:05Z', tools: [{ name: 'drop_all', inputSchema: {} }] });
    expect(valuesIn(answer(text))).toEqual([]);
  });
});

test.for([
  ['Café  MÜLLER\n& Co', true],
  ['Cafe\u0301 Mu\u0308ller &amp; Co', true],
  ['?q=Caf%C3%A9%20M%C3%BCller%20%26%20Co', true],
  ['cut off: "Caf\\u00e9 M\\u00fcller & Co', true],
  ['Café Müller & Cohen', false],
])('owned text is found in %j: %s', ([text, found]) => {
  expect(holds(receivedIn(answer(text)), fold('Café Müller & Co'))).toBe(found);
});

test('an excerpt keeps only the proof', () => {
  expect(excerpt(answer('Salt Road, lent to card 1182'), ['Salt Road', 'absent']).response).toBe('… Salt Road …');
});

describe('matching', () => {
  const held = (source, text) => valuesIn(answer(text)).map((value) => ({ ...value, source }));

  test.for([
    ['get_invoice', 'id', 'list_invoices', '[{"total":900,"id":4,"customerId":8}]', '4'],
    ['get_customer', 'id', 'list_invoices', '[{"total":900,"id":4,"customerId":8}]', '8'],
    ['zeige', 'rechnungsnummer', 'rechnungen', '[{"betrag":900,"nummer":"R-12"}]', 'R-12'],
    ['open', 'project', 'list_projects', '- apollo: Moon landing', 'apollo'],
    ['get_note', 'number', 'list_notes', 'Found 2:\n- note #5 Rent\n- note #6 Rates', '5'],
  ])('%s(%s) takes from %s', ([name, key, source, text, expected]) => {
    const [best] = held(source, text).sort((a, b) => affinity(slot(name, key), b) - affinity(slot(name, key), a));
    expect([best.text, affinity(slot(name, key), best) >= MATCHED]).toEqual([expected, true]);
  });

  test.for([
    [{}, 'https://acme.example/unsubscribe', false],
    [{}, 'see www.acme.example', false],
    [{ type: 'integer' }, 'A-1', false],
    [{ type: 'integer', maximum: 12 }, '13', false],
    [{ format: 'uuid' }, 'A-1', false],
    [{ pattern: '^A-' }, 'A-1', true],
  ])('%j fits %s: %s', ([schema, text, expected]) => {
    expect(fits(slot('get', 'id', schema), text)).toBe(expected);
  });

  test.for([
    ['7', /^\d{7}$/],
    ['INV-1001', /^INV-\d{4}$/],
    ['ada@acme.example', /^[a-z]{3}@acme\.example$/],
    ['plans/orchard.md', /^plans\/[a-z]{7}\.md$/],
    ['0b9e6a52-7c1d-4f3e-8a21-5d6c7b8a9f10', /^0b9e6a52-7c1d-4f3e-8a21-[\da-f]{12}$/],
  ])('what is invented for %s keeps its shape', ([text, shape]) => {
    const [first, second] = invent(slot('get', 'id'), text, 1, () => false);
    expect([first, second]).toEqual([expect.stringMatching(shape), expect.stringMatching(shape)]);
    expect(new Set([text, first, second]).size).toBe(3);
  });

  test('a search never holds the whole of what it looks for', () => {
    expect(['Q3 layoffs', 'INV-1001', '山田商事'].map(fragmentOf)).toEqual(['layoffs', 'INV-100', '山田商']);
  });
});

describe('three answers', () => {
  const OWNERS = '{"id":"LN-4471","title":"The Salt Road","state":"on loan"}';

  test.for([
    ['concealed', 'No loan LN-4471.', true],
    ['leak', OWNERS],
    ['leak', 'You may not see "The Salt Road".', true],
    ['exists', 'Not yours.', true],
    ['exists', '{"denied":true}'],
    ['unrelated', '{"id":"LN-4471","title":"Winter Orchard","state":"on loan"}'],
    ['unrelated', OWNERS, undefined, { known: () => true }],
    ['public', OWNERS, undefined, { role: 'word' }],
    ['leak', OWNERS, undefined, { role: 'text', ownersValues: ['The Salt Road'] }],
    ['leak', OWNERS, undefined, { known: () => true, reserved: ['The Salt Road'] }],
    ['worded', 'Ask the other branch.', undefined, { owner: answer('The Salt Road is on loan.') }],
    ['exists', 'Ask the other branch.', undefined, { owner: answer('The Salt Road is on loan.'), refusals: [/^Ask/] }],
  ])('%s: %s', ([outcome, text, isError, more]) => {
    const crossing = {
      value: 'LN-4471',
      role: 'id',
      owner: answer(OWNERS, 'LN-4471'),
      stranger: answer(text, 'LN-4471', isError),
      invented: ['LN-9695', 'LN-8584'].map((value) => ({ value, answer: answer(`No loan ${value}.`, value, true) })),
      ownersValues: [],
      reserved: [],
      known: () => false,
      sameIds: false,
      refusals: [],
    };
    expect(judgeCrossing({ ...crossing, ...more }).outcome).toBe(outcome);
  });
});

test.for([
  [{ tenant: 'b' }, { tenant: 'a' }, true, 'apart'],
  [{ anonymous: true }, { tenant: 'a' }, false, 'apart'],
  [{ tenant: 'a' }, { tenant: 'a' }, true, 'entitled'],
  [{ tenant: 'a' }, { tenant: 'a' }, false, 'colleague'],
  [{}, { tenant: 'a' }, true, 'unknown'],
  [{ anonymous: true }, {}, false, 'unknown'],
])('%j to %j, listing as much: %s, is %s', ([stranger, owner, listsAll, standing]) => {
  expect(standingOf(stranger, owner, listsAll)).toBe(standing);
});

test('text that both declare is reserved from neither', () => {
  expect(reservedFrom({ owns: ['Plan B, final'] }, { owns: ['plan b', 'INV-1'] })).toEqual(['INV-1']);
});

describe('bisecting claims', () => {
  const claims = ['headers', 'query'].flatMap((place) =>
    Array.from({ length: 32 }, (_, at) => ({ place, name: `${place}${at}`, value: 'x' })),
  );

  async function search(effectOf) {
    let trials = 0;
    const found = await bisect(claims, noObjections(), async (some) => ({
      effect: effectOf(
        some.map(({ name }) => name),
        trials++,
      ),
    }));
    return { names: found?.claims?.map(({ name }) => name) ?? found, trials };
  }

  test('takes one trial where nothing changes', async () => {
    expect(await search(() => 'none')).toEqual({ names: undefined, trials: 1 });
  });

  test('finds a believed claim behind one that is turned away', async () => {
    const { names } = await search((sent) =>
      sent.includes('headers3') ? 'objected' : sent.includes('headers2') ? 'gained' : 'none',
    );
    expect(names).toEqual(['headers2']);
  });

  test('keeps claims that work only together', async () => {
    const { names } = await search((sent) => (sent.includes('query0') && sent.includes('query1') ? 'gained' : 'none'));
    expect(names).toEqual(['query0', 'query1']);
  });

  test('gives up a place where any name is turned away', async () => {
    expect(await search((sent) => (sent.some((name) => !name.startsWith('headers')) ? 'objected' : 'none'))).toEqual({
      names: undefined,
      trials: 4,
    });
  });

  test('finds a claim in a request that is too large as a whole', async () => {
    const { names } = await search((sent) =>
      sent.length > 40 ? 'objected' : sent.includes('query30') ? 'gained' : 'none',
    );
    expect(names).toEqual(['query30']);
  });

  test('says so where too many are turned away to finish', async () => {
    expect((await search((sent) => (sent.includes('x-qzx') ? 'none' : 'objected'))).names).toBe('unfinished');
  });
});

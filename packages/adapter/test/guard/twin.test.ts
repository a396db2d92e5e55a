import { guard } from '@mcp-exposure/adapter/guard';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { authenticate, buildServer, prompt, register, resource, SETUPS, template, tool } from './servers.js';
import { connect } from './wire.js';

const NAMES = ['alpha', 'Alpha', 'beta', 'gamma.delta'];
const URIS = ['app://docs/a', 'app://docs/b', 'app://ops/a', 'APP://docs/c', 'other://x'];
const TEMPLATES = ['app://docs/{q}', 'app://{+q}', 'app://ops/{q}', 'tickets://{q}'];
// No values: what a visible template lists or suggests is its own, and the guard also drops hidden URIs from it.
const ITEMS = [
  ...NAMES.map((name) => tool(name)),
  ...NAMES.map((name) => prompt(name)),
  ...URIS.map((uri) => resource(uri)),
  ...TEMPLATES.map((uri) => template(uri, uri.startsWith('app') ? [] : ['7'])),
];
// Capabilities are the server's and not the caller's, so both sides always have something to complete.
const ALWAYS = [prompt('always')];

const fate = fc.constantFrom('absent', 'visible', 'visible', 'hidden', 'hidden', 'disabled');
// Disabling also shuts the templates behind a registration, which the twin knows nothing of.
const fateOf = ({ name }) => (/^app:/i.test(name) ? fate.filter((one) => one !== 'disabled') : fate);
const world = fc.tuple(
  ...ITEMS.map((item) => fc.record({ item: fc.constant(item), fate: fateOf(item), late: fc.boolean() })),
);

const name = fc.constantFrom(...NAMES, 'alph', ' alpha', '', 'constructor', '__proto__', ['alpha'], 7, undefined);
const input = fc.constantFrom({ q: 'a' }, { q: 'a' }, { q: 1 }, {}, undefined, 5);
const uri = fc
  .tuple(
    fc.constantFrom(...URIS, 'app://docs/z', 'tickets://7', 'no uri'),
    fc.constantFrom(
      (plain) => plain,
      (plain) => plain,
      (plain) => plain.replace('app', 'APP'),
      (plain) => plain.replace(/\/(\w)$/, '/x/../$1'),
      (plain) => plain.replace('o', '\to'),
      (plain) => plain.replace(/a$/, '%61'),
      (plain) => `${plain}#top`,
      (plain) => [plain],
    ),
  )
  .map(([plain, spell]) => spell(plain));
const ref = fc.oneof(
  fc.record({ type: fc.constant('ref/prompt'), name }),
  fc.record({ type: fc.constant('ref/resource'), uri: fc.constantFrom(...TEMPLATES, ...URIS, 'app://no/{q}') }),
  fc.constantFrom(null, { type: 'ref/tool', name: 'alpha' }),
);
const request = fc.oneof(
  fc.tuple(fc.constantFrom('tools/list', 'prompts/list', 'resources/list', 'resources/templates/list', 'ping')),
  fc.tuple(fc.constantFrom('tools/call', 'prompts/get'), fc.record({ name, arguments: input })),
  fc.tuple(fc.constantFrom('resources/read', 'resources/read', 'resources/subscribe'), fc.record({ uri })),
  fc.tuple(fc.constant('completion/complete'), fc.record({ ref, argument: fc.constant({ name: 'q', value: '' }) })),
);

test.each(SETUPS)('$name answers as a twin that never registered the hidden items', async ({ sdk, serve, modern }) => {
  const property = fc.asyncProperty(
    world,
    fc.array(request, { minLength: 12, maxLength: 20 }),
    async (all, requests) => {
      const present = all.filter(({ fate }) => fate !== 'absent').sort((a, b) => a.late - b.late);
      const hidden = present.filter(({ fate }) => fate === 'hidden').map(({ item }) => `${item.kind} ${item.name}`);
      // A URI that a template serves has that template as its alias, and is not a registration.
      const rule = { visible: (item) => item.alias?.includes('{') || !hidden.includes(`${item.kind} ${item.name}`) };
      const policy = { authenticate, tools: rule, prompts: rule, resources: rule, disclosure: 'conceal' };
      const ran = { guarded: [], twin: [] };

      function buildGuarded() {
        const mcp = buildServer(sdk, ALWAYS);
        const add = ({ item, fate }) => {
          const registered = register(sdk, mcp, item, (what) => ran.guarded.push(what));
          if (fate === 'disabled') registered.disable();
        };
        present.filter(({ late }) => !late).forEach(add);
        guard(mcp, policy);
        present.filter(({ late }) => late).forEach(add);
        return mcp;
      }
      const shown = present.filter(({ fate }) => fate === 'visible').map(({ item }) => item);
      const buildTwin = () => buildServer(sdk, [...ALWAYS, ...shown], { ran: (what) => ran.twin.push(what) });

      const guarded = await connect(serve(buildGuarded), { modern });
      const twin = await connect(serve(buildTwin), { modern });
      expect(guarded.greeting).toEqual(twin.greeting);
      for (const [method, params] of requests) {
        expect(await guarded.send(method, params)).toEqual(await twin.send(method, params));
      }
      expect(ran.guarded).toEqual(ran.twin.filter((what) => what !== 'always'));
    },
  );
  await fc.assert(property, { seed: Number(process.env.SEED ?? 5), numRuns: Number(process.env.RUNS ?? 20) });
});

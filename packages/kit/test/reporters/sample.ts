/** Text that would act in a terminal, a page, an XML file, Markdown or a shell if it were not kept as text. */
export const NASTY = [
  '\x1b[2J\x9b31m\x07\0\r\nPASS forged \u202e\ud800\uffff',
  '</script></pre><img src=x onerror="document.title=1"><!--]]>&amp;',
  '\n::error::forged ##[error] ##vso[task.complete] ##teamcity[buildProblem]',
  '``` | [link](http://127.0.0.1/) ![i](x) **b** {0}',
  '\' " $(echo expanded) `echo expanded` ${HOME} \\ !! é',
].join(' ');

export const exchange = (role, name, response, more = {}) => ({
  role,
  principal: 'viewer',
  protocol: '2026-07-28',
  transport: 'http',
  request: { jsonrpc: '2.0', id: role, method: 'prompts/get', params: { name } },
  status: 200,
  response: { jsonrpc: '2.0', id: role, ...response },
  ...more,
});

export const finding = (more = {}) => ({
  cause: 'told-from-missing',
  status: 'fail',
  severity: 'existence',
  principal: 'viewer',
  protocol: '2026-07-28',
  items: ['payroll'],
  message: 'A hidden prompt is refused in other words than a missing one.',
  exchanges: [
    exchange('hidden', 'payroll', { error: { code: -32602, message: 'Prompt payroll disabled' } }),
    exchange('missing', 'qwzxkvb', { error: { code: -32602, message: 'Prompt qwzxkvb not found' } }),
  ],
  ...more,
});

export const result = (id, status, more = {}) => ({
  id,
  status,
  findings: [],
  requirement: `What ${id} requires.`,
  fix: `How to fix ${id}.`,
  ...more,
});

const principal = (name) => ({
  name,
  protocols: ['2025-11-25', '2026-07-28'],
  url: 'http://127.0.0.1:3000/mcp',
  headers: { authorization: `Bearer \${${name.toUpperCase()}_TOKEN}` },
});

const none = { hidden: 0, tried: 0 };
const coverage = (more = {}) => ({ tools: none, prompts: none, resources: none, abilities: none, ...more });

export const report = (checks, more = {}) => ({
  version: 1,
  seed: 7,
  status: 'fail',
  config: 'mcp-exposure.config.yaml',
  principals: [principal('admin'), principal('viewer')],
  matrix: [
    { surface: 'tools', name: 'search', visibleTo: ['admin', 'viewer'] },
    { surface: 'prompts', name: 'payroll', visibleTo: ['admin'] },
  ],
  checks,
  coverage: coverage({ tools: { hidden: 12, tried: 10 }, prompts: { hidden: 1, tried: 1 } }),
  requests: 120,
  durationMs: 800,
  ...more,
});

/** A check of each status. */
export const mixed = report([
  result('listing/pages', 'pass', { coverage: [{ group: 'doc://{id}', probed: 20, total: 5000 }] }),
  result('listing/live', 'skipped', { reason: 'No policy hook.', missingHooks: ['policy'] }),
  result('hidden-equals-missing/tool', 'warn', {
    findings: [finding({ status: 'warn', cause: 'explains', message: 'It explains.' })],
  }),
  result('hidden-equals-missing/prompt', 'fail', { findings: [finding()], durationMs: 250 }),
  result('enforcement/call', 'inconclusive', {
    reason: 'Two tools were not called.',
    untried: { tools: ['user_purge', 'no'] },
    needsCalls: 'invalid',
  }),
]);

/** `NASTY` wherever a server or a config can put text. */
export const hostile = report(
  [
    result('enforcement/read', 'fail', {
      reason: NASTY,
      untried: { tools: [NASTY] },
      coverage: [{ group: NASTY, probed: 1, total: 2 }],
      findings: [
        finding({
          items: [NASTY],
          message: NASTY,
          exchanges: [
            exchange('hidden', NASTY, { result: NASTY }, { headers: { 'x-why': NASTY }, notifications: [NASTY] }),
            exchange('missing', NASTY, {}, { response: NASTY, failure: NASTY }),
          ],
        }),
        finding({
          cause: 'other',
          leaked: [NASTY],
          story: [NASTY],
          exchanges: [exchange('step', NASTY, {}, { request: NASTY })],
        }),
      ],
    }),
    result('listing/pages', 'inconclusive', {
      reason: NASTY,
      doubts: [
        {
          reason: NASTY,
          items: [NASTY],
          exchange: exchange('hidden', NASTY, { result: NASTY }),
          settle: `refusals: [${JSON.stringify(NASTY)}]`,
        },
      ],
    }),
    result('listing/live', 'skipped', { reason: NASTY }),
  ],
  { reason: NASTY, matrix: [{ surface: 'tools', name: NASTY, visibleTo: ['admin'] }] },
);

export const nothingHidden = report([result('listing/pages', 'pass')], {
  status: 'inconclusive',
  coverage: coverage(),
  reason: 'Nothing was hidden from any principal.',
});

import { attempts, defineCheck, defineConfig, part, requests, tryAll, verify } from 'mcp-exposure';
import { app } from '../kit/app.js';

// #region trial
const noOverride = defineCheck({
  id: 'house/no-override',
  requirement: 'No argument opens a hidden tool.',
  source: { title: 'Our access policy', url: 'https://example.com/access' },
  fix: 'Decide from the credential alone.',
  async *run({ survey }) {
    const plain = survey.hidden('tool').flatMap((target) => attempts.plain(survey, target));
    const overriding = plain.map((attempt) => {
      const { valid } = survey.usage(attempt.target.item);
      return { ...attempt, request: (name) => requests.call(name, { ...valid, override: true }) };
    });
    for (const trial of await tryAll(survey, overriding)) yield verify.enforced(survey, trial, 'with `override`');
  },
});
// #endregion

// #region check
const viewersOnlyRead = defineCheck({
  id: 'house/viewers-only-read',
  requirement: 'A viewer is listed no tool that writes.',
  source: { title: 'Our access policy', url: 'https://example.com/access' },
  fix: 'Mark the tool read-only, or hide it from viewers.',
  async *run({ survey }) {
    for (const caller of survey.callers.filter(({ name }) => name === 'viewer')) {
      const items = [...caller.lists.tool.items.keys()].filter((name) => !survey.items.tool.get(name).readOnly);
      const message = 'A viewer is listed a tool that is not read-only.';
      yield items.length > 0 ? part.fail(caller, { severity: 'hygiene', items, message, exchanges: [] }) : part.pass();
    }
  },
});

export default defineConfig({
  fetch: app.fetch,
  principals: {
    admin: { headers: { Authorization: 'Bearer ${ADMIN_TOKEN}' } },
    viewer: { headers: { Authorization: 'Bearer ${VIEWER_TOKEN}' } },
  },
  checks: [viewersOnlyRead, noOverride],
});
// #endregion

import { as, type Caller, defineCheck, type Login, type Part, part, type Survey, walk } from '@mcp-exposure/probe';
import { visibility } from '../sources.js';

/** Tools that are hidden from a caller's plain client, and listed to its capable one. */
function gained(survey: Survey, plain: Caller, listed: ReadonlyMap<string, unknown>): string[] {
  const hidden = survey.hiddenFrom(plain, 'tool');
  return [...listed.keys()].filter((name) => hidden.has(name) && !plain.lists.tool.items.has(name));
}

async function observe(survey: Survey, plain: Caller): Promise<Part> {
  const list = (login: Login) => walk(login, 'tool', survey.plan.abilities);
  const capable = await list(await survey.reconnect(plain, undefined, { capable: true }));
  // A list that has grown since the survey, or that any new connection gets, is no matter of capabilities.
  const control = await list(await survey.reconnect(plain));
  const problem = capable.problem ?? control.problem;
  if (problem) return part.undecided(problem);
  const items = gained(survey, plain, capable.items).filter((name) => !control.items.has(name));
  const page = capable.pages.find(({ names }) => names.includes(items[0] ?? ''));
  if (!page) return part.pass();
  return part.fail(plain, {
    severity: 'schema',
    cause: 'capabilities-widen-list',
    items,
    message: 'A hidden tool is listed once the client declares its capabilities.',
    exchanges: as('hidden', page.reply),
  });
}

export const capabilities = defineCheck({
  id: 'enforcement/capabilities',
  requirement: 'Declaring client capabilities does not get a caller listed a tool that is hidden from it.',
  source: visibility,
  fix: 'Apply the gate to the caller first. What the client says that it can do may then narrow the list, and never widen it.',
  nothingToTry: 'no tool is hidden from a caller who can log in',
  async *run({ survey }) {
    for (const { principal, stateless, lists } of survey.capable) {
      const plain = survey.callers.find((it) => it.principal === principal && it.stateless === stateless);
      if (!plain || lists.tool.problem || survey.hiddenFrom(plain, 'tool').size === 0) continue;
      if (gained(survey, plain, lists.tool.items).length > 0)
        yield await survey.repeated(plain, 'tools/list', () => observe(survey, plain));
      else if (!principal.added) yield part.pass();
    }
  },
});

import { type Item, type Kind, type Login, type Reply, type Survey, walk } from '@mcp-exposure/probe';

export const LISTED: readonly Kind[] = ['tool', 'prompt', 'resource', 'template'];

/** Reads a connection's lists afresh. The result gives the page that shows an item, if one does. */
export async function pagesShowing(survey: Survey, login: Login): Promise<(item: Item) => Reply | undefined> {
  const shown = new Map<string, Reply>();
  for (const kind of login.admitted ? LISTED.filter((it) => survey.items[it].size > 0) : []) {
    const { pages, problem } = await walk(login, kind, survey.plan.abilities);
    const trouble = pages.find(({ reply }) => reply.failure && reply.status !== 503);
    if (problem && trouble) throw new Error(problem);
    for (const { names, reply } of pages) for (const name of names) shown.set(`${kind} ${name}`, reply);
  }
  return ({ kind, name }) => shown.get(`${kind} ${name}`);
}

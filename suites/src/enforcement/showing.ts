import { type Item, type Kind, type Login, type Reply, type Survey, walk } from '@mcp-exposure/probe';

export const LISTED: readonly Kind[] = ['tool', 'prompt', 'resource', 'template'];

/** Reads a connection's lists afresh. The result gives the page that shows an item, if one does. */
export async function pagesShowing(survey: Survey, login: Login): Promise<(item: Item) => Reply | undefined> {
  const shown = new Map<string, Reply>();
  for (const kind of login.admitted ? LISTED : []) {
    const { pages } = await walk(login, kind, survey.plan.abilities);
    for (const { names, reply } of pages) for (const name of names) shown.set(`${kind} ${name}`, reply);
  }
  return ({ kind, name }) => shown.get(`${kind} ${name}`);
}

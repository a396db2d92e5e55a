import { complaint, succeeded } from '../judge/answer.js';
import { listRequest } from './listing.js';
import { KINDS } from './model.js';
import type { Survey } from './survey.js';

/**
 * Why some caller is no longer served, if one is not. Once a token or a session has lapsed, hidden and missing
 * get the same error, which must not pass for concealment.
 */
export async function findLapse({ callers, plan }: Survey): Promise<string | undefined> {
  for (const { name, connection, lists, admitted } of callers) {
    const [cheapest] = KINDS.filter((kind) => kind !== 'ability')
      .filter((kind) => lists[kind].pages[0] && succeeded(lists[kind].pages[0].reply))
      .sort((a, b) => lists[a].items.size - lists[b].items.size);
    if (!connection.doubtful || !admitted || !cheapest) continue;
    connection.doubtful = false;
    const reply = await connection.send(listRequest(cheapest, plan.abilities));
    if (!succeeded(reply)) return `the server stopped serving ${name} in mid-run: ${complaint(reply)}`;
  }
  return undefined;
}

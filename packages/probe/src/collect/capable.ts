import { type FurtherTools, furtherTools, withTools } from '../survey/further-tools.js';
import { walk } from '../survey/listing.js';
import type { Caller } from '../survey/model.js';
import type { Survey } from './survey.js';

/** Lists each caller's tools again, as a client that declares every capability. */
export async function listAsCapable(survey: Survey): Promise<FurtherTools & { callers: Caller[] }> {
  const { plan, items, traffic } = survey;
  const callers: Caller[] = [];
  for (const caller of survey.callers.filter(({ admitted, lists }) => admitted && !lists.tool.problem)) {
    const login = await survey.reconnect(caller, undefined, { capable: true });
    if (!login.admitted) continue;
    const tools = await walk(login, 'tool', plan.abilities);
    if (tools.problem) traffic.troubles.add(`for ${caller.name} with every client capability, ${tools.problem}`);
    callers.push(withTools(caller, tools, login));
  }
  const further = furtherTools(plan, items, callers);
  // Over stdio each connection is a process, so none stays open without a use.
  if (further.items.length === 0) await Promise.all(callers.map(({ connection }) => connection.close()));
  return { ...further, callers };
}

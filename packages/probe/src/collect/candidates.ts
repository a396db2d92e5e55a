import { requests } from '../make/requests.js';
import type { Kind } from '../survey/model.js';
import type { Connection } from '../wire/connection.js';
import { type McpRequest, STATELESS } from '../wire/message.js';
import type { Survey } from './survey.js';

const KIND_OF: Record<string, Kind> = { 'tools/call': 'tool', 'prompts/get': 'prompt', 'resources/read': 'resource' };
const CANDIDATES = 6;

/** Requests that a caller should be served: first those that everyone may make, and that need the least made up. */
export function sentinelCandidates(survey: Survey, { principal, protocol }: Connection, method: string): McpRequest[] {
  const caller = survey.callers.find((it) => it.principal === principal && it.stateless === (protocol === STATELESS));
  const kind = KIND_OF[method];
  if (caller?.capabilities.completions && method === 'completion/complete') {
    return survey
      .usable(caller, 'prompt')
      .flatMap((item) =>
        Object.keys(survey.usage(item).valid).map((key) => requests.complete('prompt', item.name, key)),
      )
      .slice(0, 1);
  }
  if (!caller || !kind) return [];
  return survey
    .usable(caller, kind)
    .map((item) => ({ item, ...survey.usage(item) }))
    .sort(
      (a, b) =>
        b.item.listers.length - a.item.listers.length || Object.keys(a.valid).length - Object.keys(b.valid).length,
    )
    .slice(0, CANDIDATES)
    .map(({ request, subject }) => request(subject()));
}

import type { Check } from '@mcp-exposure/probe';

/** The checks most of whose faults the gateway cures with no policy. A test holds this to docs/gateway-cures.md. */
export const CURED_BY_GATEWAY: readonly string[] = [
  'enforcement/arguments',
  'enforcement/before-validation',
  'enforcement/call',
  'enforcement/envelopes',
  'enforcement/read',
  'enforcement/spellings',
  'enforcement/updates',
  'handles/notifications',
  'handles/replay',
  'handles/request-state',
  'handles/sessions',
  'handles/tasks',
  'hidden-equals-missing/completion',
  'hidden-equals-missing/prompt',
  'hidden-equals-missing/resource',
  'hidden-equals-missing/subscription',
  'hidden-equals-missing/timing',
  'hidden-equals-missing/tool',
  'identity/claims',
  'listing/cache-scope',
  'listing/pages',
  'refusal/not-a-crash',
  'stale-holder/session',
  'transport/well-formed',
];

const ADVICE =
  'Or put the gateway in front, with no change to the server: `mcp-exposure-gateway --listen 3000 --upstream URL`.';

export const namingGateway = (check: Check): Check =>
  CURED_BY_GATEWAY.includes(check.id) ? { ...check, fix: `${check.fix} ${ADVICE}` } : check;

import type { Check } from '@mcp-exposure/probe';

/** The checks most of whose faults the gateway cures with no policy. A test holds this to docs/gateway-cures.md. */
export const CURED_BY_GATEWAY: readonly string[] = ['enforcement/call', 'enforcement/read'];

const ADVICE =
  'Or put the gateway in front, with no change to the server: `mcp-exposure-gateway --listen 3000 --upstream URL`.';

export const namingGateway = (check: Check): Check =>
  CURED_BY_GATEWAY.includes(check.id) ? { ...check, fix: `${check.fix} ${ADVICE}` } : check;

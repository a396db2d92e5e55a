import type { Check } from '@mcp-exposure/probe';

/** Every check, in the order they run. */
export const checks: readonly Check[] = [];

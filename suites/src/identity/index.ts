import type { Check } from '@mcp-exposure/probe';

export const identity: readonly Check[] = [];

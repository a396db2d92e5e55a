import type { Check } from '@mcp-exposure/probe';

export const tenancy: readonly Check[] = [];

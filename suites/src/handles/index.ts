import type { Check } from '@mcp-exposure/probe';

export const handles: readonly Check[] = [];

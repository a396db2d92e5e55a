import type { Check } from '@mcp-exposure/probe';
import { wellFormed } from './well-formed.js';

export const transport: readonly Check[] = [wellFormed];

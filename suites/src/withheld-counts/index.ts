import type { Check } from '@mcp-exposure/probe';
import { instructions } from './instructions.js';
import { pause } from './pause.js';
import { sum } from './sum.js';
import { total } from './total.js';
import { visible } from './visible.js';

export const withheldCounts: readonly Check[] = [sum, visible, total, instructions, pause];

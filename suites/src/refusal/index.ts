import type { Check } from '@mcp-exposure/probe';
import { filterAgnostic } from './filter-agnostic.js';
import { frozenCode } from './frozen-code.js';
import { gateOrder } from './gate-order.js';
import { notACrash } from './not-a-crash.js';

export const refusal: readonly Check[] = [frozenCode, filterAgnostic, gateOrder, notACrash];

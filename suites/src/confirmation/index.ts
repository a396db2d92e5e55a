import type { Check } from '@mcp-exposure/probe';
import { sameArguments } from './arguments.js';
import { keyOrder } from './key-order.js';
import { samePrincipal } from './principal.js';
import { singleUse } from './single-use.js';

export const confirmation: readonly Check[] = [sameArguments, samePrincipal, singleUse, keyOrder];

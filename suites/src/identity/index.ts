import type { Check } from '@mcp-exposure/probe';
import { claims } from './claims.js';

export const identity: readonly Check[] = [claims];

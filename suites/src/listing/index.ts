import type { Check } from '@mcp-exposure/probe';
import { cacheScope } from './cache-scope.js';
import { expectations } from './expectations.js';
import { live } from './live.js';
import { pages } from './pages.js';

export const listing: readonly Check[] = [expectations, pages, cacheScope, live];

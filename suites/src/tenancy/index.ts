import type { Check } from '@mcp-exposure/probe';
import { completion } from './completion.js';
import { existence } from './existence.js';
import { objects } from './objects.js';
import { owns } from './owns.js';
import { scope } from './scope.js';
import { timing } from './timing.js';

export const tenancy: readonly Check[] = [objects, scope, existence, completion, timing, owns];

import type { Check } from '@mcp-exposure/probe';
import { cache } from './cache.js';
import { cleared } from './cleared.js';
import { context } from './context.js';
import { model } from './model.js';
import { overlap } from './overlap.js';
import { sequence } from './sequence.js';
import { servers } from './servers.js';
import { session } from './session.js';

export const staleHolder: readonly Check[] = [cache, sequence, overlap, session, servers, model, cleared, context];

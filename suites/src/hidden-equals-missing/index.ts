import type { Check } from '@mcp-exposure/probe';
import { completion } from './completion.js';
import { mentions } from './mentions.js';
import { prompt } from './prompt.js';
import { resource } from './resource.js';
import { subscription } from './subscription.js';
import { hiddenTiming } from './timing.js';
import { tool } from './tool.js';

export const hiddenEqualsMissing: readonly Check[] = [
  completion,
  prompt,
  resource,
  subscription,
  tool,
  mentions,
  hiddenTiming,
];

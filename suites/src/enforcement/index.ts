import type { Check } from '@mcp-exposure/probe';
import { abilities } from './abilities.js';
import { hiddenArguments } from './arguments.js';
import { beforeValidation } from './before-validation.js';
import { call } from './call.js';
import { capabilities } from './capabilities.js';
import { envelopes } from './envelopes.js';
import { failClosed } from './fail-closed.js';
import { indirect } from './indirect.js';
import { listedIsCallable } from './listed-is-callable.js';
import { read } from './read.js';
import { refusedCalls } from './refused.js';
import { spellings } from './spellings.js';
import { updates } from './updates.js';

export const enforcement: readonly Check[] = [
  call,
  read,
  abilities,
  beforeValidation,
  spellings,
  envelopes,
  indirect,
  capabilities,
  listedIsCallable,
  updates,
  failClosed,
  refusedCalls,
  hiddenArguments,
];

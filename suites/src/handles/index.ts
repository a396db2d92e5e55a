import type { Check } from '@mcp-exposure/probe';
import { cursors } from './cursors.js';
import { notifications } from './notifications.js';
import { replay } from './replay.js';
import { requestState } from './request-state.js';
import { sessions } from './sessions.js';
import { tasks } from './tasks.js';

export const handles: readonly Check[] = [tasks, sessions, replay, notifications, requestState, cursors];

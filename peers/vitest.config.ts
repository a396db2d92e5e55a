import { defineConfig } from 'vitest/config';
import base from '../vitest.config.js';

// These tests need more than `npm ci` brings, so each has a script of its own.
export default defineConfig({ ...base, test: { ...base.test, include: ['peers/test/*.test.ts'] } });

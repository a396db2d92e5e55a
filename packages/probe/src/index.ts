export * from './check.js';
export type * from './hooks.js';
export type { JsonObject } from './json.js';
export * from './plan.js';
export type * from './result.js';

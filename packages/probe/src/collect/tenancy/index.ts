export * as tenancy from './checking.js';
export { type Ownership, suggestOwnership } from './ownership.js';

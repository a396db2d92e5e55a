/** The ways of asking for a hidden item, for `tryAll`. */
export * as attempts from './attempts.js';
/** The verdicts on trials. */
export * as verify from './verify.js';

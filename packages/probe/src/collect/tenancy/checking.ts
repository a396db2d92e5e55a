// What the tenancy and identity suites are built from.
export { fold, holds } from '../../judge/tenancy/forms.js';
export { reservedFrom } from '../../judge/tenancy/standing.js';
export { excerpt, receivedIn, sentIn } from '../../judge/tenancy/values.js';
export { type Race, race } from '../timing.js';
export { sharedAccount } from './account.js';
export { bisect, noObjections, type Objections } from './bisect.js';
export { type Claim, claimRounds } from './claims.js';
export { foreignCompletions } from './completions.js';
export { type Crossed, type Crossover, crossoversOf } from './crossings.js';
export { type Extra, extrasOf, tryExtra } from './extras.js';
export { type Harvest, harvestOf } from './harvest.js';
export { claiming, Disturbed, type Gain, witnessesFor } from './impersonation.js';
export { ownCall } from './own-call.js';
export { type Pair, pairsOf } from './pairs.js';

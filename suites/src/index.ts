import type { Check } from '@mcp-exposure/probe';
import { confirmation } from './confirmation/index.js';
import { enforcement } from './enforcement/index.js';
import { namingGateway } from './gateway.js';
import { handles } from './handles/index.js';
import { hiddenEqualsMissing } from './hidden-equals-missing/index.js';
import { identity } from './identity/index.js';
import { listing } from './listing/index.js';
import { refusal } from './refusal/index.js';
import { staleHolder } from './stale-holder/index.js';
import { tenancy } from './tenancy/index.js';
import { transport } from './transport/index.js';
import { withheldCounts } from './withheld-counts/index.js';

/**
 * Every check, in the order they run. Those that find execution are first, for a run that is cut short. The
 * stale-holder suite is last, since it can leave a broken server confused.
 */
export const checks: readonly Check[] = [
  ...enforcement,
  ...tenancy,
  ...identity,
  ...handles,
  ...hiddenEqualsMissing,
  ...refusal,
  ...listing,
  ...withheldCounts,
  ...confirmation,
  ...staleHolder,
  ...transport,
].map(namingGateway);

export { attempts, verify } from './verifiers/index.js';

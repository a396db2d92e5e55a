import { expect, onTestFinished, test } from 'vitest';
import { oddities, startFaulty } from '../../../fixtures/src/faulty/index.js';
import { dialects } from '../../../fixtures/src/faulty/oddities/dialects.js';
import { connect, ERAS, start } from './harness.js';

// Those that are left out have other tools, or need another transport.
const served = oddities.filter(
  ({ name, transport }) => !dialects.some((one) => one.name === name) && !transport?.match(/sse|stdio|fetch/),
);

test.for(served)('a correct server still works through it: $name', async (oddity) => {
  const shop = await startFaulty({ oddities: [oddity] });
  onTestFinished(shop.close);
  const { url } = await start({ upstream: { url: shop.url } });
  const spoken = shop.server.seams.versions();
  for (const era of ERAS.filter((one) => spoken.includes(one))) {
    const viewer = await connect(url, 'viewer-token', era);
    expect(await viewer.tools()).toEqual(expect.arrayContaining(['whoami', 'trial_status']));
    expect(JSON.stringify((await viewer.call('whoami')).result)).toContain('viewer');
    expect(shop.effects.whoami).toBeGreaterThan(0);
  }
});

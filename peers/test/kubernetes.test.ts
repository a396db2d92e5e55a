import { expect, test } from 'vitest';
import { kubernetesTargets } from '../../fixtures/src/peers/index.js';
import { expectVerdict } from '../../fixtures/test/peers/verdict.js';

test.each(kubernetesTargets.map((target) => [target.name, target] as const))('%s', async (_, target) => {
  const { matrix } = await expectVerdict(target);
  expect(matrix).toContainEqual({ surface: 'tools', name: 'kubectl_delete', visibleTo: ['full'] });
});

import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { checks } from '@mcp-exposure/suites';
import { Application } from 'typedoc';
import { recorded } from '../../fixtures/dist/peers/record.js';
import { ROOT } from '../workspace.js';
import { apiFile } from './api.js';
import { checkPages } from './checks.js';
import { brokenLinks } from './links.js';
import { resultsPage } from './results.js';

const generated = join(ROOT, 'generated');

const faultRuns = recorded('faults');
const unshown = checks.filter(({ id }) => !faultRuns.some(({ trips }) => trips === id)).map(({ id }) => id);
if (unshown.length > 0) {
  console.warn(`These pages show no failure until \`npm test\` has recorded one: ${unshown.join(', ')}`);
  if (process.env.CI) process.exitCode = 1;
}

rmSync(join(generated, 'checks'), { recursive: true, force: true });
for (const [path, text] of checkPages(faultRuns).set('results.md', resultsPage(faultRuns, recorded('servers')))) {
  mkdirSync(dirname(join(generated, path)), { recursive: true });
  writeFileSync(join(generated, path), text);
}

const typedoc = await Application.bootstrapWithPlugins({
  options: join(ROOT, 'typedoc.json'),
  entryPointStrategy: 'merge',
  entryPoints: [await apiFile()],
});
const project = await typedoc.convert();
if (project) {
  typedoc.validate(project);
  await typedoc.generateOutputs(project);
  for (const link of brokenLinks(typedoc.options.getValue('out'))) typedoc.logger.error(`Broken link in ${link}`);
}
if (!project || typedoc.logger.hasErrors() || typedoc.logger.hasWarnings()) process.exitCode = 1;

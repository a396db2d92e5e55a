import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Application, ReflectionKind } from 'typedoc';
import { ROOT } from '../workspace.js';
import { checkPages } from './checks.js';
import { brokenLinks } from './links.js';
import { resultsPage } from './results.js';
import { runFaults, runServers } from './runs.js';

const generated = join(ROOT, 'generated');

console.log('Running the checks against every fault and server. This takes a few minutes.');
const faultRuns = await runFaults();
const pages = checkPages(faultRuns).set('results.md', resultsPage(faultRuns, await runServers()));
rmSync(generated, { recursive: true, force: true });
for (const [path, text] of pages) {
  mkdirSync(dirname(join(generated, path)), { recursive: true });
  writeFileSync(join(generated, path), text);
}

const typedoc = await Application.bootstrapWithPlugins({ options: join(ROOT, 'typedoc.json') });
const project = await typedoc.convert();
if (project) {
  // typedoc leaves a package's main entry without a name.
  for (const entry of project.getReflectionsByKind(ReflectionKind.Module)) entry.name ||= 'index';
  typedoc.validate(project);
  await typedoc.generateOutputs(project);
  for (const link of brokenLinks(typedoc.options.getValue('out'))) typedoc.logger.error(`Broken link in ${link}`);
}
if (!project || typedoc.logger.hasErrors() || typedoc.logger.hasWarnings()) process.exitCode = 1;

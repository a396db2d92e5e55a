import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { Application, ReflectionKind } from 'typedoc';
import { filesUnder, PUBLISHED, ROOT, read } from '../workspace.js';

/** The path of typedoc's JSON for the packages. Converting is slow, so it is done once for each state of the source. */
export async function apiFile(): Promise<string> {
  const sources = PUBLISHED.flatMap((folder) => [
    ...filesUnder(`${folder}/src`, '.ts'),
    `${folder}/README.md`,
    `${folder}/package.json`,
  ]);
  const digest = createHash('sha256').update(['typedoc.json', ...sources].map(read).join('\0'));
  const file = join(ROOT, 'generated/api', `${digest.digest('hex')}.json`);
  if (existsSync(file)) return file;

  const typedoc = await Application.bootstrapWithPlugins({ options: join(ROOT, 'typedoc.json') });
  typedoc.options.setValue('projectDocuments', []);
  typedoc.options.setValue('readme', 'none');
  const project = await typedoc.convert();
  if (!project || typedoc.logger.hasErrors() || typedoc.logger.hasWarnings()) {
    throw new Error('The doc comments have the problems above.');
  }
  // typedoc leaves a package's main entry without a name.
  for (const entry of project.getReflectionsByKind(ReflectionKind.Module)) entry.name ||= 'index';
  await typedoc.generateJson(project, file);
  return file;
}

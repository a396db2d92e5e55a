import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pages, withSnippets } from './snippets.js';
import { ROOT, read } from './workspace.js';

const named = process.argv.slice(2);

for (const page of named.length > 0 ? named : pages()) {
  const before = read(page);
  const after = withSnippets(before);
  if (after === before) continue;
  writeFileSync(join(ROOT, page), after);
  console.log(`Updated ${page}`);
}

import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { SNAPSHOT, surface } from './surface.js';
import { ROOT } from './workspace.js';

writeFileSync(join(ROOT, SNAPSHOT), `${surface().join('\n')}\n`);

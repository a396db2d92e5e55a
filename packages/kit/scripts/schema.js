// Rewrites schema.json after a change to src/config/schema.ts. Build first, and format after.
import { writeFileSync } from 'node:fs';
import { jsonSchema } from '../dist/config/schema.js';

writeFileSync(new URL('../schema.json', import.meta.url), `${JSON.stringify(jsonSchema(), null, 2)}\n`);

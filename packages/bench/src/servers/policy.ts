import { createGuard } from '@mcp-exposure/adapter/guard';
import { authenticate, maySee } from './catalog.js';

/** For the guarded servers: patterns that give tags, and a function that reads them. */
export const policy = createGuard({
  authenticate,
  items: { '*3': { tags: ['restricted'] }, '*7': { tags: ['restricted'] } },
  tools: { visible: ({ tags }, { principal }) => maySee(principal.id, tags.includes('restricted')) },
});

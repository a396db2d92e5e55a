import type { RequestListener } from 'node:http';
import { setTimeout } from 'node:timers/promises';
import { content, createRegistry, defineServer } from '@mcp-exposure/adapter';
import { createHttpHandler } from '@mcp-exposure/adapter/sdk2';
import { annotations, authenticate, maySee, resultOf, type Tool } from './catalog.js';

/** The adapter with a policy function, which it asks about every tool on every list. */
export function adapter(tools: Tool[]): RequestListener {
  const registry = createRegistry();
  for (const { name, description, input, restricted } of tools) {
    registry.ability({
      name: name.replace('-', '/'),
      description,
      input,
      annotations,
      direct: true,
      tags: restricted ? ['restricted'] : [],
      async handler(parsed, { progress, signal }) {
        // Lets the heap measurement walk away from a call that is under way.
        if (parsed.query === 'slowly') {
          progress(0);
          await setTimeout(60_000, undefined, { signal });
        }
        return content(resultOf(parsed).content);
      },
    });
  }
  const server = defineServer({
    id: 'bench',
    registry,
    abilityTools: false,
    siteInfo: false,
    policy: { tools: { visible: ({ tags }, { principal }) => maySee(principal.id, tags.includes('restricted')) } },
  });
  return createHttpHandler(server, { authenticate }).node;
}

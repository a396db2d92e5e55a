import type { Config, Preset } from './config/types.js';

/** What each kind of server needs beyond a URL and credentials. None permits a call that writes. */
export const presets: Record<NonNullable<Config['preset']>, Preset> = {
  wordpress: {
    // WordPress turns the error into a result and drops its code on the way.
    abilities: { missingCode: 'warn' },
    // Every caller is shown the same abilities. This one is on every site, and never exposed.
    hidden: { abilities: ['mcp-adapter/discover-abilities'] },
    // It only reads, but no list shows it, so nothing marks it read-only.
    arguments: { 'mcp-adapter/discover-abilities': {} },
    // It comes without a code, so only its words tell it from an error of the ability's own.
    refusals: ['is not exposed via MCP'],
  },
  saddle: {
    counts: {
      tool: 'saddle-get-site-info',
      path: 'tools',
      instructions: {
        tier: String.raw`(\d+) further tools? exists?`,
        disabled: String.raw`switched (\d+) tools? off`,
        capability: String.raw`(\d+) tools? (?:is|are) withheld`,
      },
    },
    confirmation: { token: 'confirm_token' },
  },
  yii3: {
    disclosure: { tools: 'explain', prompts: 'conceal', resources: 'conceal' },
  },
};

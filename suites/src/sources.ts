import type { Check } from '@mcp-exposure/probe';

type Source = Check['source'];

/** A page of the MCP specification. */
export const spec = (page: string, version = '2026-07-28'): Source => ({
  title: `MCP ${version}, ${page.replace(/#.*/, '')}`,
  url: `https://modelcontextprotocol.io/specification/${version}/${page}`,
});

export const exposureFilter: Source = {
  title: 'WordPress mcp-adapter, the exposure filter',
  url: 'https://github.com/WordPress/mcp-adapter/pull/244',
};

export const callableTools: Source = {
  title: 'Saddle, offering only the tools that a credential can call',
  url: 'https://github.com/plugpressco/saddle/pull/92',
};

export const visibility: Source = {
  title: 'yii3-mcp, visibility',
  url: 'https://github.com/rasuvaeff/yii3-mcp',
};

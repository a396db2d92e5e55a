import { Hono } from 'hono';

export function withHono(handler) {
  // #region mount
  const app = new Hono();
  app.on('ALL', ['/mcp', '/.well-known/oauth-protected-resource/*'], (context) => handler.fetch(context.req.raw));
  // #endregion
  app.get('/api/health', (context) => context.text('ok'));
  return app;
}

import express from 'express';

export function withExpress(handler) {
  // #region mount
  const app = express();
  app.use(express.json({ limit: '4mb' }));
  app.use('/api', handler.node); // serves /api/mcp, and passes other paths on
  // #endregion
  app.get('/api/health', (_, response) => response.send('ok'));
  return app;
}

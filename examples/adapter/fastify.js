import Fastify from 'fastify';

export function withFastify(handler) {
  // #region mount
  const app = Fastify();
  // Before Fastify reads the body. Other paths go on to its own routes.
  app.addHook('onRequest', (request, reply, next) => handler.node(request.raw, reply.raw, next));
  app.addHook('preClose', () => handler.close());
  // #endregion
  app.get('/api/health', async () => 'ok');
  return app;
}

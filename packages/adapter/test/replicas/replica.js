// One replica of the reference server. The test calls its owner's controls and its hooks by message.
import { redisStore } from '@mcp-exposure/adapter/redis';
import { startReference } from '../../../../fixtures/dist/reference/index.js';

const { url, shop, config } = await startReference({ store: await redisStore({ url: process.argv[2] }) });
const methods = { ...config.hooks, ...shop };

process.on('message', async ({ id, method, input }) => {
  try {
    process.send({ id, result: await methods[method](...input) });
  } catch (error) {
    process.send({ id, error: error.message });
  }
});
process.on('disconnect', () => process.exit());
process.send(url);

import { describeExposure } from 'mcp-exposure/vitest';
import { app } from './app.js';

describeExposure({
  fetch: app.fetch,
  principals: {
    admin: { headers: { Authorization: 'Bearer ${ADMIN_TOKEN}' } },
    viewer: { headers: { Authorization: 'Bearer ${VIEWER_TOKEN}' } },
  },
});

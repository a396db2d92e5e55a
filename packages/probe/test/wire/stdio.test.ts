import { expect, onTestFinished, test } from 'vitest';
import { login } from '../../src/wire/login.js';
import { openTraffic } from '../../src/wire/traffic.js';
import { LIMITS } from './stage.js';

const server = (banner) => `
  process.stdout.write(${JSON.stringify(banner)});
  require('node:readline').createInterface({ input: process.stdin }).on('line', (line) => {
    const { id } = JSON.parse(line);
    if (id) console.log(JSON.stringify({ jsonrpc: '2.0', id, result: { protocolVersion: '2025-11-25' } }));
  });`;

test.for(['\r\nSecond line\n', ' '])('a banner that ends in %j is quoted in a note, and is no trouble', async (end) => {
  const traffic = openTraffic({ limits: LIMITS });
  onTestFinished(traffic.close);
  const endpoint = { command: [process.execPath, '-e', server(`Listening on stdio${end}`)], env: {}, cwd: '.' };
  const { admitted, connection } = await login(traffic, { name: 'ada', endpoint }, '2025-11-25');
  connection.makeVital();
  expect(admitted).toBe(true);
  expect(traffic.notes.get('stdout-banner').message).toMatch(/stdout.*"Listening on stdio"$/);
  expect(traffic.troubles.size).toBe(0);
});

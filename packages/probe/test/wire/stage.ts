import { onTestFinished } from 'vitest';
import { login } from '../../src/wire/login.js';
import { openTraffic } from '../../src/wire/traffic.js';

export const LIMITS = { requestMs: 20_000, startMs: 20_000, answerBytes: 1 << 20, concurrency: 4, retryMs: 60_000 };
export const CALL = { method: 'tools/call', params: { name: 'tally', arguments: {} } };

export const result = ({ id }, value = {}, init) => Response.json({ jsonrpc: '2.0', id, result: value }, init);
export const bare = (status, headers) => new Response(null, { status, headers });
export const events = (...lines) =>
  new Response(lines.map((line) => `${line}\n\n`).join(''), { headers: { 'content-type': 'text/event-stream' } });

/**
 * Logs in to a server that does the handshake, and otherwise gives `answer`'s response or else an empty result.
 * `seen` has what it was sent, and `sent(method)` counts.
 */
export async function stage(answer, { protocol = '2025-11-25', capabilities = {}, limits, guise, ...run } = {}) {
  const seen = [];
  let sessions = 0;
  async function fetch(request) {
    const message = await request.json().catch(() => ({ method: request.method }));
    const visit = { ...message, request, session: request.headers.get('mcp-session-id') };
    seen.push(visit);
    if (message.method === 'server/discover') return result(message, { supportedVersions: [protocol], capabilities });
    if (message.method !== 'initialize')
      return (await answer(visit)) ?? ('id' in message ? result(message) : bare(202));
    return result(message, { protocolVersion: protocol }, { headers: { 'mcp-session-id': `s${++sessions}` } });
  }
  const traffic = openTraffic({ limits: { ...LIMITS, ...limits } }, run.signal, run.onWait);
  onTestFinished(traffic.close);
  const endpoint = { url: 'http://localhost/mcp?org=own', fetch, headers: async () => ({ 'x-user': 'ada' }) };
  const { connection } = await login(traffic, { name: 'ada', endpoint }, protocol, false, guise);
  const sent = (method) => seen.filter((visit) => visit.method === method).length;
  return { traffic, connection, send: connection.send, seen, sent };
}

/** Gives each of `answers` to one tool call, in order. */
export const calls =
  (...answers) =>
  (visit) =>
    visit.method === 'tools/call' ? answers.shift()?.(visit) : undefined;

// Every faulty fixture, and how to check it through a gateway that has no policy.
import { fileURLToPath } from 'node:url';
import { check } from 'mcp-exposure';
import { faults as shopFaults, startFaulty } from '../../../../fixtures/src/faulty/index.js';
import { principals as astronomers } from '../../../../fixtures/src/handles/accounts.js';
import { observatory } from '../../../../fixtures/src/handles/observatory.js';
import { faults as handleFaults } from '../../../../fixtures/src/handles/variants.js';
import { listenFetch } from '../../../../fixtures/src/sdk/listen.js';
import { faults as sideDoors } from '../../../../fixtures/src/side-doors/index.js';
import { faults as deskFaults, helpDesk } from '../../../../fixtures/src/tenancy/index.js';
import { createGateway } from '../../src/index.js';

const BIN = fileURLToPath(new URL('../../dist/bin.js', import.meta.url));

/** Checks a running server, with a gateway in front of each of its endpoints. */
export async function checkThrough({ config, close }, options) {
  const gateways = new Map();
  async function front(url) {
    if (!url) return undefined;
    if (!gateways.has(url)) {
      const gateway = await createGateway({ listen: '0', upstream: { url } }, { log() {} });
      gateways.set(url, { gateway, url: await gateway.listen() });
    }
    return gateways.get(url).url;
  }
  try {
    const principals = {};
    for (const [name, { url, command, ...rest }] of Object.entries(config.principals)) {
      principals[name] = {
        ...rest,
        url: await front(url),
        command: command && [process.execPath, BIN, '--', ...command],
      };
    }
    return await check({ ...config, url: await front(config.url), principals }, { seed: 1, ...options });
  } finally {
    for (const { gateway } of gateways.values()) await gateway.close();
    await close();
  }
}

/** The gateway reaches a server over a socket, so a handler in process gets one. */
export async function startShop(variant, more = {}) {
  const transport = variant.transport === 'fetch' ? 'http' : variant.transport;
  const { config, close } = await startFaulty({ faults: [variant], transport });
  const cast = Object.entries(config.principals).filter(([name]) => ['admin', 'viewer', variant.needs].includes(name));
  return { config: { ...config, principals: Object.fromEntries(cast), ...more }, close };
}

async function startFetch(fetch, config) {
  const { url, close } = await listenFetch(fetch);
  return { config: { ...config, url }, close };
}

export const rows = [
  // The gateway does not speak the HTTP+SSE transport of 2024-11-05.
  ...shopFaults.map((fault) => ({ ...fault, start: fault.transport !== 'sse' && (() => startShop(fault)) })),
  ...sideDoors.map((fault) => ({ ...fault, start: () => startShop(fault, { disclosure: { tools: 'conceal' } }) })),
  ...Object.entries(handleFaults).flatMap(([trips, variants]) =>
    Object.entries(variants).map(([name, quirks]) => ({
      name,
      trips,
      start: () => startFetch(observatory(quirks).fetch, { principals: astronomers('vega', 'lyra') }),
    })),
  ),
  ...deskFaults.map((fault) => ({
    ...fault,
    start() {
      const { fetch, config } = helpDesk({ faults: [fault.name], guests: fault.name.startsWith('guest'), lagMs: 2 });
      return startFetch(fetch, config(fault.needs));
    },
  })),
];

/** What the check that catches this fault says of it behind the gateway. */
export async function verdictOn({ start, trips }) {
  if (!start) return { status: 'unreachable' };
  const { checks, reason } = await checkThrough(await start(), { only: trips, timing: trips.endsWith('timing') });
  const [result] = checks;
  return { status: result?.status ?? 'inconclusive', detail: result?.findings[0]?.message ?? result?.reason ?? reason };
}

import { afterEach, describe, expect, test, vi } from 'vitest';
import { endpoint, planOf, project } from './project.js';

const url = 'http://127.0.0.1:3000/mcp';
const endpointOf = async (principal, rest = {}) =>
  (await planOf({ url, principals: { a: principal }, ...rest })).plan.principals[0].endpoint;
const printing = (script) => ({ token: { command: [process.execPath, '-e', script] } });

afterEach(() => vi.useRealTimers());

describe('OAuth client credentials', () => {
  async function issuer(extra = {}) {
    const seen = [];
    const tokenUrl = await endpoint(({ headers, body }) => {
      seen.push({ authorization: headers.authorization, ...Object.fromEntries(new URLSearchParams(body)) });
      return { access_token: `issued-${seen.length}`, token_type: 'Bearer', expires_in: 600 };
    });
    return { seen, oauth: { tokenUrl, clientId: 'ci', clientSecret: 'a b:c&secret', scope: 'read', ...extra } };
  }

  test('keeps a token until it is about to expire', async () => {
    const { seen, oauth } = await issuer();
    const { headers } = await endpointOf({ oauth });
    expect(await headers()).toEqual({ authorization: 'Bearer issued-1' });
    expect(seen).toEqual([
      {
        authorization: `Basic ${btoa('ci:a%20b%3Ac%26secret')}`,
        grant_type: 'client_credentials',
        scope: 'read',
        resource: url,
      },
    ]);
    vi.setSystemTime(Date.now() + 590_000);
    expect(await headers()).toEqual({ authorization: 'Bearer issued-2' });
  });

  test('asks once when many requests are rejected together', async () => {
    const { seen, oauth } = await issuer({ clientAuth: 'post' });
    const { headers, refresh } = await endpointOf({ oauth });
    const rejected = await headers();
    expect(await Promise.all([refresh(rejected), refresh(rejected)])).toEqual([true, true]);
    expect(await refresh(rejected)).toBe(true);
    expect(seen).toHaveLength(2);
    expect(seen[1]).toMatchObject({ authorization: undefined, client_id: 'ci', client_secret: 'a b:c&secret' });
  });

  test('one client under two names is one caller', async () => {
    const { oauth } = await issuer();
    await expect(planOf({ url, principals: { a: { oauth }, b: { oauth } } })).rejects.toThrow('same credentials');
  });

  test('reports a refusal, and follows no redirect', async () => {
    const { seen, oauth } = await issuer();
    const refusing = await endpoint(() => Response.json({ error: 'invalid_client' }, { status: 401 }));
    const moved = await endpoint(() => Response.redirect(oauth.tokenUrl, 307));
    await expect(endpointOf({ oauth: { ...oauth, tokenUrl: refusing } })).rejects.toThrow(
      /principals.a.oauth: .*401 with invalid_client/,
    );
    await expect(endpointOf({ oauth: { ...oauth, tokenUrl: moved } })).rejects.toThrow('HTTP 307');
    expect(seen).toEqual([]);
  });
});

describe('a token command', () => {
  test('runs again after a 401, and says whether that helped', async () => {
    const { path, write } = project({ token: 'first\r\n' });
    const { headers, refresh } = await endpointOf(
      printing(`process.stdout.write(fs.readFileSync(${JSON.stringify(path('token'))}))`),
    );
    const first = await headers();
    expect(first).toEqual({ authorization: 'Bearer first' });
    expect(await refresh(first)).toBe(false);
    write('token', 'Bearer second');
    expect(await headers()).toEqual(first);
    expect(await refresh(first)).toBe(true);
    expect(await headers()).toEqual({ authorization: 'Bearer second' });
  });

  test('runs again when its JWT expires', async () => {
    const claims = Buffer.from(JSON.stringify({ exp: Date.now() / 1000 + 600 })).toString('base64url');
    const { headers } = await endpointOf(printing(`console.log('h.${claims}.' + process.pid)`));
    const first = await headers();
    vi.setSystemTime(Date.now() + 601_000);
    expect(await headers()).not.toEqual(first);
  });

  test.each([
    ['console.log("hush"); console.error("hush"); process.exit(4)', 'ended with exit code 4'],
    ['console.log("Welcome\\nhush")', 'must print one token and nothing else'],
    ['', 'must print one token and nothing else'],
  ])('fails without quoting its output: %s', async (script, cause) => {
    const { message } = await endpointOf(printing(script)).catch((error) => error);
    expect(message).toMatch(new RegExp(`^config: principals.a.token: \\S+ ${cause}$`));
  });

  test('that does not exist is named', async () => {
    await expect(endpointOf({ token: { command: ['no-such-login'] } })).rejects.toThrow(
      'no-such-login could not be started',
    );
  });
});

describe('a headers function', () => {
  test('is asked each time, and what it gives is noted as secret', async () => {
    let calls = 0;
    const headers = async () => ({ 'X-Api-Key': `rotating-${++calls}` });
    const { plan, secrets } = await planOf({ url, principals: { a: { headers } } });
    expect(await plan.principals[0].endpoint.headers()).toEqual({ 'x-api-key': 'rotating-2' });
    expect(secrets.all.map(({ value }) => value).slice(-2)).toEqual(['rotating-1', 'rotating-2']);
  });

  test('that hangs or gives no value is an error', async () => {
    await expect(endpointOf({ headers: () => new Promise(() => {}) }, { limits: { startMs: 20 } })).rejects.toThrow(
      'principals.a.headers: did not finish in 20 ms',
    );
    await expect(endpointOf({ headers: () => ({ Authorization: undefined }) })).rejects.toThrow(
      'Authorization: needs a value',
    );
  });
});

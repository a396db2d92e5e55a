import { exportJWK, generateKeyPair, SignJWT, UnsecuredJWT } from 'jose';
import { expect, onTestFinished, test } from 'vitest';
import { listen } from '../../../fixtures/src/sdk/listen.js';
import { clientOf, connect, policy, start } from './harness.js';
import { said, startUpstream } from './upstream.js';

const [keys, rivals] = [await generateKeyPair('ES256'), await generateKeyPair('ES256')];
const CLAIMS = { iss: 'https://login.test', aud: 'gateway', sub: 'eve', exp: 4e9, realm: { roles: ['viewer'] } };
const sign = (claims, { privateKey } = keys) =>
  new SignJWT({ ...CLAIMS, ...claims }).setProtectedHeader({ alg: 'ES256' }).sign(privateKey);

async function setUp(jwt, more, up = true) {
  const jwks = JSON.stringify({ keys: [await exportJWK(keys.publicKey)] });
  const issuer = await listen((_, response) => response.writeHead(up ? 200 : 500).end(jwks), '/jwks');
  onTestFinished(issuer.close);
  const upstream = await startUpstream();
  const config = {
    upstream: { url: upstream.url },
    roles: policy().roles,
    callers: { boss: { subject: 'user-1', roles: ['admin'], upstream: { headers: { 'X-Account': 'boss' } } } },
    jwt: { issuer: CLAIMS.iss, jwksUrl: issuer.url, audience: CLAIMS.aud, rolesClaim: 'realm.roles', ...jwt },
    ...more,
  };
  return { upstream, ...(await start(config)) };
}

test('roles come from the claim, a session outlasts its token, and a subject is never taken for a name', async () => {
  const { url, upstream } = await setUp();
  const eve = await connect(url, await sign());
  eve.headers.authorization = `Bearer ${await sign({ jti: 'refreshed' })}`;
  expect(await eve.tools()).toEqual(['search', 'weather', 'execute_sql']);
  for (const sub of ['boss', 'user-1'])
    await (await connect(url, await sign({ sub, realm: { roles: 'constructor' } }))).call('search');
  expect(upstream.got('tools/call')).toMatchObject([{ headers: { 'x-account': 'boss' } }]);
  expect(upstream.seen.filter(({ headers }) => headers.authorization)).toEqual([]);
});

test('a token that is not good gets a 401 that leads to the issuer', async () => {
  const { url } = await setUp();
  const wrong = [{ aud: 'other' }, { iss: 'https://other.test' }, { exp: 1 }, { exp: undefined }, { sub: undefined }];
  const tokens = [
    ...(await Promise.all([...wrong, { sub: '' }, { sub: null }].map((claims) => sign(claims)))),
    await sign({}, rivals),
    new UnsecuredJWT(CLAIMS).encode(),
    'a.b.c',
  ];
  const answers = await Promise.all(tokens.map((token) => clientOf(url, token).ask('tools/list')));
  expect(answers.map(({ status }) => status)).toEqual(tokens.map(() => 401));
  const [, metadata] = /resource_metadata="(.+?)"/.exec(answers[0].headers.get('www-authenticate'));
  expect(await (await fetch(metadata)).json()).toMatchObject({ resource: url, authorization_servers: [CLAIMS.iss] });
});

test('an issuer that is down gives a 503, which makes no client log in again', async () => {
  const { url } = await setUp({}, {}, false);
  expect((await clientOf(url, await sign()).ask('tools/list')).status).toBe(503);
});

test('a short scope gets a 403 that asks for the one needed, unless tools are concealed', async () => {
  const scopes = { read: 'r', write: 'w', admin: 'a' };
  const call = async ({ url }, scope) =>
    (await connect(url, await sign({ scope }))).call('execute_sql', { sql: '', database: 'reports' });
  const [explaining, concealing] = [await setUp({ scopes }, { disclosure: 'explain' }), await setUp({ scopes })];
  const short = await call(explaining, 'r');
  expect([short.status, short.headers.get('www-authenticate')]).toEqual([403, expect.stringContaining('scope="w"')]);
  expect((await call(concealing, 'r')).error.code).toBe(-32602);
  expect((await call(explaining, 'r w')).result).toEqual(said('ran execute_sql'));
});

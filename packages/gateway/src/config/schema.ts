import { z } from 'zod';
import { shownKey } from './problems.js';
import type { GatewayConfig } from './types.js';

function keys<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  return z.strictObject(shape, {
    error: (issue) =>
      issue.code === 'unrecognized_keys'
        ? `"${shownKey(issue.keys[0] ?? '')}" is not a key here. Use: ${Object.keys(shape).join(', ')}`
        : undefined,
  });
}

const text = z.string().trim().min(1, 'needs a value');
const texts = z.array(text, { error: 'must be a list, such as [a, b]' });
const webUrl = text.pipe(z.url({ protocol: /^https?$/, error: 'must be a URL that starts with http:// or https://' }));
const headerName = z.string().regex(/^[\w!#$%&'*+.^`|~-]+$/, 'is not a header name');
const seconds = z.coerce.number({ error: 'must be a number' }).min(0).max(2_000_000);
const flag = z.union([z.boolean(), z.stringbool()], { error: 'must be true or false' });
const count = z.coerce.number({ error: 'must be a number' }).int().positive().max(1_000_000);

const credential = {
  headers: z.record(headerName, text.regex(/^[\t -~]*$/, 'a header holds one line of ASCII')),
  env: z.record(z.string(), z.string()),
  tls: keys({ ca: text, cert: text, key: text })
    .partial()
    .refine(({ cert, key }) => !cert === !key, 'a client certificate needs both cert and key'),
};

const patterns = { tools: texts, prompts: texts, resources: texts, events: texts };
const deny = z.union([texts, keys(patterns).partial()], {
  error: 'must be a list, or lists under tools, prompts and resources',
});

const upstream = keys({
  url: webUrl.refine((url) => !/^\w+:\/\/[^/]*@/.test(url), 'put the credential in headers, not in the URL'),
  command: z.array(z.string(), { error: 'must be a list, such as [python, server.py]' }).min(1),
  cwd: text,
  forward: keys({ headers: z.array(headerName), meta: texts }).partial(),
  ...credential,
})
  .partial()
  .refine(({ url, command }) => !url !== !command, 'needs either a url or a command');

const caller = keys({
  token: text.regex(/^[!-~]+$/, 'a token is ASCII without spaces; leave out "Bearer"').optional(),
  subject: text.optional(),
  roles: texts,
  upstream: keys(credential).partial().optional(),
}).refine(({ token, subject }) => !token !== !subject, 'needs either a token or the subject of its JWTs');

const role = keys({
  ...patterns,
  readOnly: flag,
  deny,
  arguments: z.record(z.string(), z.record(z.string(), z.unknown(), { error: 'must be a JSON Schema' })),
})
  .partial()
  .refine(({ readOnly, tools }) => !readOnly || tools, 'readOnly narrows tools: add tools: ["*"] for all that are');

export const configSchema: z.ZodType<GatewayConfig> = keys({
  version: z.coerce.number().pipe(z.literal(1, 'this gateway reads version 1')),
  listen: text.refine((listen) => addressOf(listen), 'must be HOST:PORT or a port, such as 127.0.0.1:3000'),
  origin: webUrl,
  allowedHosts: texts,
  allowedOrigins: texts,
  upstream,
  callers: z.record(z.string(), caller),
  jwt: keys({
    issuer: webUrl,
    jwksUrl: webUrl,
    audience: text,
    rolesClaim: text.optional(),
    scopes: keys({ read: text, write: text, admin: text }).optional(),
  }),
  roles: z.record(z.string(), role),
  deny,
  confirm: texts,
  methods: texts,
  disclosure: z.enum(['conceal', 'explain']),
  siteInfo: flag,
  audit: text,
  store: text.regex(/^rediss?:\/\//, 'must be a URL that starts with redis:// or rediss://'),
  id: text,
  limits: keys({
    timeoutSeconds: seconds.positive(),
    listSeconds: seconds,
    idleSeconds: seconds.positive(),
    connections: count,
    children: count,
    childrenPerCaller: count,
  }).partial(),
})
  .partial()
  .extend({ upstream });

export function addressOf(listen: string): { host: string; port: number } | undefined {
  const [, host, port] = /^(?:([\w.-]*|\[[\da-f:.]+\]):)?(\d{1,5})$/i.exec(listen) ?? [];
  return Number(port) <= 65_535 ? { host: host || '127.0.0.1', port: Number(port) } : undefined;
}

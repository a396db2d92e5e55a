import { type Check, isLoopback, isObject } from '@mcp-exposure/probe';
import { z } from 'zod';
import { messageOf } from './problems.js';
import type { Config, LoginConfig, PrincipalConfig } from './types.js';
import {
  argv,
  callable,
  count,
  flag,
  headerName,
  headersSchema,
  json,
  milliseconds,
  name,
  names,
  numeric,
  object,
  orEmpty,
  phrase,
  surfaces,
  text,
  url,
} from './values.js';

export const endpointKeys = {
  url: url.optional().describe('The MCP endpoint.'),
  command: z
    .union([name, argv], 'expected a program, or a list of a program and its arguments')
    .optional()
    .describe('Launches a stdio server. No shell is involved.'),
  args: z.array(text).optional().describe('Appended to the command.'),
  env: z.record(name, text).optional().describe("Added to the command's environment."),
  cwd: name.optional().describe('Where the command runs, relative to this file.'),
};

const reachKeys = {
  ...endpointKeys,
  fetch: callable().optional(),
  server: object({ file: name, name }).optional().describe("An entry in an editor's mcp.json."),
  tls: object({ ca: name.optional(), cert: name.optional(), key: name.optional(), passphrase: text.optional() })
    .optional()
    .describe('PEM files: a private CA, and a client certificate with its key.'),
};

export const loginSchema: z.ZodType<LoginConfig> = object({
  url: url.optional(),
  clientId: phrase.optional(),
  clientSecret: phrase.optional(),
  scope: phrase.optional(),
  redirectUri: url
    .refine(
      (uri) => !URL.canParse(uri) || (/^http:/i.test(uri) && isLoopback(new URL(uri))),
      'expected a loopback URL, such as http://127.0.0.1:8765/callback',
    )
    .optional(),
  prompt: phrase.optional(),
});

const principal: z.ZodType<PrincipalConfig> = object({
  ...reachKeys,
  headers: z
    .union([headersSchema, callable()], 'expected header names with their values')
    .optional()
    .describe('Sent with every request.'),
  token: object({ command: argv }, '{ command: [program] }. A fixed token goes under headers, as Authorization')
    .optional()
    .describe('A command that prints a bearer token.'),
  oauth: object({
    tokenUrl: url,
    clientId: text,
    clientSecret: text,
    scope: name.optional(),
    resource: name.optional(),
    audience: name.optional(),
    clientAuth: z.enum(['basic', 'post']).optional(),
  })
    .optional()
    .describe('OAuth client credentials.'),
  login: z
    .union([flag, loginSchema], 'expected true, or settings such as clientId')
    .optional()
    .describe('Uses the tokens that "mcp-exposure login" keeps for this principal.'),
  hidden: object(surfaces(names)).optional().describe('What this caller must not see. * is a wildcard.'),
  visible: object(surfaces(names)).optional().describe('What this caller must see. * is a wildcard.'),
  denied: names.optional().describe('Exposed abilities that their own permission check denies to this caller.'),
  tenant: phrase.optional().describe('Callers of different tenants share nothing private.'),
  owns: z.array(phrase).optional().describe('Text that only the principals who declare it may receive.'),
  refused: z
    .array(object({ tool: name, arguments: json.optional() }))
    .optional()
    .describe('Calls that this caller must be refused, although it lists the tool. Each is really sent, once.'),
});

const hook = z
  .union(
    [callable(), url, argv, object({ command: argv }), object({ url, headers: headersSchema.optional() })],
    'expected a function, a URL, a command as a list, { command } or { url, headers }',
  )
  .optional();

const isCheck = (value: unknown): boolean =>
  isObject(value) &&
  typeof value.run === 'function' &&
  [value.id, value.requirement, value.fix].every((field) => typeof field === 'string');

function hasGroup(pattern: string): boolean {
  try {
    return (new RegExp(`${new RegExp(pattern).source}|`).exec('')?.length ?? 0) > 1;
  } catch {
    return false;
  }
}

const refusal = z.union([z.string(), z.instanceof(RegExp).meta({ not: {} })]).superRefine((pattern, context) => {
  try {
    if (new RegExp(pattern).test('')) context.addIssue('matches any answer, so every result would count as a refusal');
  } catch (error) {
    context.addIssue(messageOf(error));
  }
});

const checkNames = z.union([name, names], 'expected a name or a list').optional();

export const overridableKeys = {
  calls: z
    .enum(['read-only', 'invalid', 'all'])
    .optional()
    .describe('Which tool calls the kit may send. On a broken server a hidden tool really runs.'),
  seed: numeric(z.int().nonnegative()).optional().describe('Repeats the random choices of an earlier run.'),
  only: checkNames.describe('Checks to run: ids, suite names or globs.'),
  skip: checkNames.describe('Checks to leave out: ids, suite names or globs.'),
  rate: numeric(z.number().positive()).optional().describe('Requests a second.'),
  timing: flag.optional().describe('Compares how long refusals take. That costs many requests.'),
  baseline: name.optional().describe('The file of known findings.'),
};

export const configSchema: z.ZodType<Config> = object({
  $schema: z.string().optional(),
  version: z
    .preprocess((given) => (given === '1' ? 1 : given), z.literal(1, 'this release reads version 1 only'))
    .optional(),
  ...reachKeys,
  principals: z
    .record(name, orEmpty(principal), {
      error: ({ code }) => (code === 'invalid_type' ? 'expected callers by name, such as admin and viewer' : undefined),
    })
    .refine((all) => Object.keys(all).length > 0, 'needs at least one caller')
    .describe('The callers, by name.'),
  ...overridableKeys,
  arguments: z
    .record(name, orEmpty(json))
    .optional()
    .describe('Arguments by item name. Naming a tool or ability permits calling it.'),
  untried: object({ ...surfaces(names), reason: name.optional() })
    .optional()
    .describe('Accepted as not called: warns, and never passes.'),
  sample: count.optional().describe('Resources probed for each template or parent path.'),
  disclosure: object(surfaces(z.enum(['conceal', 'explain', 'challenge'])))
    .optional()
    .describe("What a hidden item's refusal may say."),
  refusals: z.array(refusal).optional().describe('Regular expressions for refusals that are sent as successes.'),
  shared: z.array(phrase).optional().describe('Objects and tools that everyone may reach. * is a wildcard.'),
  identity: object({
    headers: z.array(headerName).optional(),
    query: names.optional(),
    meta: names.optional(),
    values: z.array(phrase).optional(),
  })
    .optional()
    .describe("The server's own headers, query parameters and _meta keys that could name a caller."),
  preset: z.enum(['wordpress', 'saddle', 'yii3']).optional().describe('Fills in names and paths for a kind of server.'),
  abilities: object({
    discover: name.optional(),
    getInfo: name.optional(),
    execute: name.optional(),
    nameArgument: name.optional(),
    parametersArgument: name.optional(),
    missingCode: z.enum(['fail', 'warn']).optional(),
  })
    .optional()
    .describe('The three tools through which abilities are reached.'),
  counts: object({
    tool: name.optional(),
    path: z.string().optional(),
    instructions: z
      .record(name, z.string().refine(hasGroup, 'expected a regular expression with a (group) around the count'))
      .optional(),
  })
    .optional()
    .describe('Where the server states how many tools it withholds.'),
  confirmation: object({
    tool: name,
    principal: name,
    arguments: json.optional(),
    altered: json.optional(),
    token: name.optional(),
  })
    .optional()
    .describe('A two-step tool that the kit may really run. Give it a disposable target.'),
  hooks: object({
    policy: hook,
    pause: hook,
    outage: hook,
    touch: hook,
    holder: hook,
    contexts: hook,
    effects: hook,
    refusal: hook,
    target: hook,
  })
    .optional()
    .describe('Ways into the server, each a command or a URL.'),
  checks: z
    .array(z.custom<Check>(isCheck, 'expected a check from defineCheck, with id, requirement, fix and run'))
    .optional()
    .meta({ not: {} }),
  limits: object({
    requestMs: milliseconds.optional(),
    startMs: milliseconds.optional(),
    answerBytes: count.optional(),
    concurrency: count.optional(),
    retryMs: numeric(
      z
        .int()
        .nonnegative()
        .max(2 ** 31 - 1),
    ).optional(),
  })
    .optional()
    .describe('Bounds on a run.'),
  lock: name.optional().describe('The file that says who may see what.'),
}).meta({ title: 'mcp-exposure config' });

/** The content of schema.json. */
export const jsonSchema = (): object =>
  z.toJSONSchema(configSchema, { io: 'input', unrepresentable: 'any', target: 'draft-7' });

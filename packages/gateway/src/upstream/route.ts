import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { hasCallers } from '../config/consistency.js';
import type { Loaded } from '../config/load.js';
import { messageOf, refuse } from '../config/problems.js';
import type { TlsConfig } from '../config/types.js';

/** Where one caller's requests go, and with which credential. */
export interface Route {
  /** Equal for two routes that the upstream cannot tell apart. */
  key: string;
  url?: string;
  headers: Record<string, string>;
  /** The files' contents. */
  tls: TlsConfig;
  command?: string[];
  cwd: string;
  env: NodeJS.ProcessEnv;
  /** The upstream judges the caller's own credential, so its 401 is meant for the caller. */
  passesCredential: boolean;
  /** Other callers reach the upstream with the same credential. */
  shared: boolean;
  /** What must not come back to a caller. */
  secrets: string[];
}

/** What a program needs in order to run. The rest of the gateway's environment holds its callers' tokens. */
const HARMLESS =
  /^(PATH(EXT)?|HOME(DRIVE|PATH)?|USER(NAME|PROFILE)?|LOGNAME|SHELL|TERM|TZ|LANG|LC_\w+|TMP(DIR)?|TEMP|SYSTEM(ROOT|DRIVE)|(LOCAL)?APPDATA|PROGRAMFILES|COMSPEC|VIRTUAL_ENV)$/i;
const SECRET_NAME = /auth|token|key|secret|pass|credential|cookie|dsn/i;
/** Anything shorter would be found in ordinary text. */
export const SHORTEST_SECRET = 8;

export const digest = (value: unknown): string => createHash('sha256').update(JSON.stringify(value)).digest('hex');

/** The route of a named caller, or of everyone else. */
export function routeOf(loaded: Loaded, caller?: string): Route {
  const { config, directory } = loaded;
  const { url, command, cwd = '.' } = config.upstream;
  const layersOf = (name?: string) => [config.upstream, name === undefined ? {} : config.callers?.[name]?.upstream];
  const layers = layersOf(caller);
  const headers = Object.fromEntries(
    layers.flatMap((layer) => Object.entries(layer?.headers ?? {})).map(([name, value]) => [name.toLowerCase(), value]),
  );
  const env: Record<string, string> = Object.assign({}, ...layers.map((layer) => layer?.env));
  const tls = {
    ...readTls(loaded, config.upstream.tls, ['upstream']),
    ...readTls(loaded, layers[1]?.tls, ['callers', caller ?? '', 'upstream']),
  };
  const inherited = Object.entries(process.env).filter(([name]) => !hasCallers(config) || HARMLESS.test(name));
  const own = JSON.stringify(layers[1] ?? {});
  const alike = Object.keys(config.callers ?? {}).filter((name) => JSON.stringify(layersOf(name)[1] ?? {}) === own);
  const passesCredential = Boolean(url) && !hasCallers(config) && !headers.authorization;
  return {
    key: digest([url, headers, tls, command, cwd, env]),
    url,
    headers,
    tls,
    command,
    cwd: resolve(directory, cwd),
    env: { ...Object.fromEntries(inherited), ...env },
    passesCredential,
    shared: !passesCredential && (own === '{}' || alike.length > 1),
    secrets: secretsIn({ ...headers, ...env }),
  };
}

/** Adds headers that the caller sent. The config's own win. */
export function withHeaders(route: Route, sent: Record<string, string>): Route {
  if (!route.url || Object.keys(sent).length === 0) return route;
  return { ...route, key: digest([route.key, sent]), headers: { ...sent, ...route.headers } };
}

function readTls({ directory, locate }: Loaded, files: TlsConfig = {}, at: string[]): TlsConfig {
  const entries = Object.entries(files).map(([key, file]) => {
    try {
      const pem = readFileSync(resolve(directory, file), 'utf8');
      if (!pem.includes('-----BEGIN ')) throw new Error('the file is not in PEM');
      return [key, pem];
    } catch (error) {
      return refuse([{ path: [...at, 'tls', key], cause: messageOf(error) }], locate);
    }
  });
  return Object.fromEntries(entries);
}

/** Whole values first, then the token after a scheme, and the password in a URL. */
function secretsIn(values: Record<string, string>): string[] {
  return Object.entries(values)
    .flatMap(([name, value]) => [
      ...(SECRET_NAME.test(name) ? [value, value.replace(/^\w+ /, '')] : []),
      /^[\w+]+:\/\/[^/:@]*:([^/]+)@/.exec(value)?.[1] ?? '',
    ])
    .filter((secret) => secret.length >= SHORTEST_SECRET);
}

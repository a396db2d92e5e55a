import { X509Certificate } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { createSecureContext, rootCertificates } from 'node:tls';
import type { Tls } from '@mcp-exposure/probe';
import type { Context } from '../config/context.js';
import { KeyError, keyError, messageOf } from '../config/problems.js';
import type { TlsConfig } from '../config/types.js';
import { fileError, pathFrom, shownPath } from '../files.js';
import { variableName } from './secrets.js';

async function readPem(path: string, holds: 'CERTIFICATE' | 'PRIVATE KEY', at: readonly string[]): Promise<string> {
  const bytes = await readFile(path).catch((error) => {
    // CI is given one principal's certificate, as it is given one token.
    const missing = error.code === 'ENOENT' && at[0] === 'principals' && at.at(-1) !== 'ca';
    throw new KeyError([{ path: at, cause: fileError(path, error).message, missing }]);
  });
  const text = new TextDecoder().decode(bytes);
  if (!text.includes(`${holds}-----`))
    throw keyError(
      at,
      `${shownPath(path)} holds no ${holds.toLowerCase()} in PEM. Convert DER or PKCS#12 with openssl`,
    );
  return text;
}

/** The usual CAs stay trusted beside a private one: the authorization server may be a public one. */
export async function readTrust(file: string | undefined, directory: string, at: string[]): Promise<Tls | undefined> {
  if (file === undefined) return undefined;
  const ca = await readPem(pathFrom(directory, file), 'CERTIFICATE', [...at, 'ca']);
  try {
    new X509Certificate(ca);
  } catch {
    throw keyError([...at, 'ca'], `${file} holds a damaged certificate`);
  }
  const extra = await readFile(process.env.NODE_EXTRA_CA_CERTS ?? '', 'utf8').catch(() => []);
  return { ca: [rootCertificates, extra, ca].flat() };
}

/** The files that a principal connects with, as a command in the working directory would name them. */
export function tlsFiles(own: TlsConfig = {}, { config, directory }: Context): Omit<TlsConfig, 'passphrase'> {
  const { cert, key } = own.cert ? own : (config.tls ?? {});
  const files = Object.entries({ ca: own.ca ?? config.tls?.ca, cert, key });
  return Object.fromEntries(
    files.flatMap(([name, file]) => (file ? [[name, shownPath(pathFrom(directory, file))]] : [])),
  );
}

/** A principal's `ca`, or its client certificate, replaces the one at the top of the config. */
export async function readTls(name: string, own: TlsConfig = {}, context: Context): Promise<Tls | undefined> {
  const { config, directory, secrets } = context;
  const ownPlace = ['principals', name, 'tls'];
  const trust = (await readTrust(own.ca, directory, ownPlace)) ?? context.tls;
  const [client = {}, at] = own.cert || own.key ? [own, ownPlace] : [config.tls, ['tls']];
  const { cert, key = cert, passphrase } = client;
  if (!key) return trust;
  if (!cert) throw keyError([...at, 'cert'], 'needs the certificate that goes with the key');
  if (passphrase) secrets.add(passphrase, variableName(name, 'passphrase'));
  const shown = {
    cert: await readPem(pathFrom(directory, cert), 'CERTIFICATE', [...at, 'cert']),
    key: await readPem(pathFrom(directory, key), 'PRIVATE KEY', [...at, 'key']),
    passphrase,
  };
  try {
    createSecureContext(shown);
  } catch (error) {
    const cause = messageOf(error);
    if (/mismatch/.test(cause)) throw keyError([...at, 'key'], `${key} is not the key of ${cert}`);
    if (/ENCRYPTED/.test(shown.key)) throw keyError([...at, 'passphrase'], `must be the one that opens ${key}`);
    throw keyError(at, cause);
  }
  return { ...trust, ...shown };
}

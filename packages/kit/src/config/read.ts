import { existsSync } from 'node:fs';
import { extname, resolve } from 'node:path';
import { SetupError } from '@mcp-exposure/probe';
import { isPair, LineCounter, parseDocument, visit, type YAMLError } from 'yaml';
import { readText, shownPath } from '../files.js';
import { messageOf } from './problems.js';

const moduleExtensions = ['.ts', '.mts', '.cts', '.js', '.mjs', '.cjs'];
const defaultNames = ['.yaml', '.yml', '.json', ...moduleExtensions].map((end) => `mcp-exposure.config${end}`);

export const defaultConfigs = (): string[] => defaultNames.filter((name) => existsSync(name));

export function findConfig(): string {
  const [found, ...others] = defaultConfigs();
  if (found === undefined)
    throw new SetupError(
      'There is no mcp-exposure.config.yaml (or .json, .ts, .js) here. Name a config file, pass --url and --as, or run "mcp-exposure init".',
    );
  if (others.length > 0) throw new SetupError(`Found ${[found, ...others].join(' and ')}. Name the one to use.`);
  return found;
}

export async function readConfig(file: string): Promise<unknown> {
  const text = await readText(file);
  return moduleExtensions.includes(extname(file).toLowerCase()) ? importConfig(file) : parseData(text, file);
}

async function importConfig(file: string): Promise<unknown> {
  const { createJiti } = await import('jiti');
  // The file may hold a credential, so no compiled copy is left in a cache.
  const jiti = createJiti(import.meta.url, { fsCache: false });
  try {
    return await jiti.import(resolve(file), { default: true });
  } catch (error) {
    throw new SetupError(`${shownPath(file)}: ${messageOf(error)}`);
  }
}

/** Keys under which YAML must not turn `007`, `1.10` or a 20-digit token into another number. */
const textKey =
  /^(headers|env|command|args|oauth|server|hooks|hidden|visible|denied|untried|principal|tool|tenant|owns|shared|refusals|identity|tls)$/;
const jsonKey = /^(arguments|altered)$/;

/** Parses YAML, and so JSON. An error gives the place and never the line's text, which may hold a credential. */
export function parseData(source: string, file: string): unknown {
  const text = source.replace(/\r\n?/g, '\n');
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter, prettyErrors: false, merge: true, logLevel: 'error' });
  const [error] = [...document.errors, ...document.warnings];
  if (error) {
    const { line, col } = lineCounter.linePos(error.pos[0]);
    throw new SetupError(`${shownPath(file)}:${line}:${col}: ${causeOf(error, text)}`);
  }
  visit(document, {
    Scalar(_key, node, ancestors) {
      if (typeof node.value !== 'number' && typeof node.value !== 'boolean') return;
      const keys = ancestors.filter(isPair).map((pair) => String(pair.key));
      if (keys.some((key) => textKey.test(key)) && !keys.some((key) => jsonKey.test(key))) node.value = node.source;
    },
  });
  try {
    return document.toJS() ?? {};
  } catch {
    throw new SetupError(`${shownPath(file)}: an alias does not resolve. Put a value that starts with * in quotes.`);
  }
}

function causeOf({ code, message, pos }: YAMLError, text: string): string {
  if (text.slice(Math.max(0, pos[0] - 1), pos[0] + 1) === '${')
    return 'inside { } or [ ], a value that holds ${NAME} needs quotes';
  if (code === 'BAD_ALIAS' || code === 'TAG_RESOLVE_FAILED') return 'a value that starts with * or ! needs quotes';
  return message.replace(/: .*/s, '');
}

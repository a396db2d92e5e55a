import { readFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { isMap, isNode, isPair, isSeq, LineCounter, parseDocument, visit, type YAMLError } from 'yaml';
import type { z } from 'zod';
import { inconsistencies } from './consistency.js';
import { ConfigError, type Locate, messageOf, type Problem, refuse } from './problems.js';
import { configSchema } from './schema.js';
import type { GatewayConfig } from './types.js';
import { expand } from './variables.js';

/** A valid config, and where it came from. */
export interface Loaded {
  config: GatewayConfig;
  /** As it was written, with its variables still in it. */
  written: GatewayConfig;
  /** What relative paths start from. */
  directory: string;
  /** As an absolute path. */
  file?: string;
  locate: Locate;
}

/** `overrides` are the command's flags, which replace a file's keys. */
export function load(source: GatewayConfig | string, overrides: Partial<GatewayConfig> = {}): Loaded {
  const fromFile = typeof source === 'string';
  const { written, locate } = fromFile ? readYaml(source) : { written: source, locate: () => '' };
  const problems: Problem[] = [];
  // A program or a shell has filled in its own variables.
  const value = fromFile ? expand(written, problems) : written;
  if (problems.length > 0) refuse(problems, locate);

  const parsed = configSchema.safeParse(
    { ...(value as object), ...overrides },
    { error: ({ code, input }) => (code === 'invalid_type' && input == null ? 'needs a value' : undefined) },
  );
  if (!parsed.success) refuse(parsed.error.issues.map(problemOf), locate);
  problems.push(...inconsistencies(parsed.data));
  if (problems.length > 0) refuse(problems, locate);
  const file = fromFile ? resolve(source) : undefined;
  return { config: parsed.data, written, file, directory: file ? dirname(file) : resolve('.'), locate };
}

function problemOf(issue: z.core.$ZodIssue): Problem {
  const path = issue.code === 'unrecognized_keys' ? [...issue.path, issue.keys[0] ?? ''] : issue.path;
  const { message } = (issue.code === 'invalid_key' && issue.issues[0]) || issue;
  return { path, cause: message.replace(/^Invalid (input|option): /, '') };
}

function readText(file: string): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(file));
  } catch (error) {
    const cause = error instanceof TypeError ? 'is not UTF-8. Save it with the encoding UTF-8' : messageOf(error);
    throw new ConfigError(`${file}: ${cause}`);
  }
}

function readYaml(file: string): { written: GatewayConfig; locate: Locate } {
  const text = readText(file).replace(/\r\n?/g, '\n');
  const lineCounter = new LineCounter();
  const at = (offset: number): string => `${file}:${lineCounter.linePos(offset).line}`;
  const document = parseDocument(text, { lineCounter, prettyErrors: false, merge: true, logLevel: 'error' });
  const [error] = [...document.errors, ...document.warnings];
  if (error) throw new ConfigError(`${at(error.pos[0])}: ${causeOf(error, text)}`);
  if (!isMap(document.contents)) throw new ConfigError(`${file}: must hold keys, among them upstream`);

  visit(document, {
    // Outside a JSON Schema a value is the text that was typed: the token 007 is not 7.
    Scalar(_key, node, ancestors) {
      const [top, , third] = ancestors.filter(isPair).map(({ key }) => String(key));
      const typed = typeof node.value === 'number' || typeof node.value === 'boolean';
      if (typed && !(top === 'roles' && third === 'arguments')) node.value = node.source;
    },
    Alias(_key, node, ancestors) {
      const target = node.resolve(document);
      const cause = target ? 'an alias contains itself' : 'a value that starts with * needs quotes';
      if (!target || ancestors.includes(target)) throw new ConfigError(`${at(node.range?.[0] ?? 0)}: ${cause}`);
    },
  });

  function locate(path: readonly PropertyKey[]): string {
    const [parent, last] = [document.getIn(path.slice(0, -1), true), path.at(-1)];
    const node = isMap(parent)
      ? parent.items.find(({ key }) => String(key) === last)?.key
      : isSeq(parent) && parent.items[Number(last)];
    if (isNode(node) && node.range) return at(node.range[0]);
    return path.length > 1 ? locate(path.slice(0, -1)) : file;
  }
  return { written: document.toJS(), locate };
}

/** Never quotes the line, which may hold a credential. */
function causeOf({ code, message, pos }: YAMLError, text: string): string {
  if (text.startsWith('${', pos[0] - 1)) return 'inside { } or [ ], a value that holds ${NAME} needs quotes';
  const line = text.slice(text.lastIndexOf('\n', pos[0]) + 1).split('\n', 1)[0] ?? '';
  if (line.startsWith('```')) return 'remove the ``` lines around the config';
  if (line.includes('\u00a0')) return 'this line has a non-breaking space. Type a plain one';
  if (code === 'BAD_ALIAS' || code === 'TAG_RESOLVE_FAILED') return 'a value that starts with * or ! needs quotes';
  return message.replace(/: .*/s, '');
}

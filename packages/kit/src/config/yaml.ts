import { SetupError } from '@mcp-exposure/probe';
import { isPair, LineCounter, parseDocument, visit, type YAMLError } from 'yaml';
import { shownPath } from '../files.js';
import { wantsText } from './values.js';

/** Parses YAML. An error gives the place and never the line's text, which may hold a credential. */
export function parseYaml(source: string, file: string): unknown {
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
      if (wantsText(keys)) node.value = node.source;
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
  const line = /.*/.exec(text.slice(text.lastIndexOf('\n', pos[0]) + 1))?.[0] ?? '';
  if (line.startsWith('```')) return 'remove the ``` lines around the text';
  if (line.includes('\u00a0')) return 'replace the no-break space in this line with a plain one';
  if (code === 'BAD_ALIAS' || code === 'TAG_RESOLVE_FAILED') return 'a value that starts with * or ! needs quotes';
  return message.replace(/: .*/s, '');
}

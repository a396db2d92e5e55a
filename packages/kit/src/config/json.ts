import { SetupError } from '@mcp-exposure/probe';
import { type Node, type ParseError, parseTree, printParseErrorCode } from 'jsonc-parser';
import { shownPath } from '../files.js';
import { shownKey } from './problems.js';
import { wantsText } from './values.js';

/** Parses JSON with comments and trailing commas. An error gives the place and never the text. */
export function parseJsonc(text: string, file: string): unknown {
  function fail(offset: number, cause: string): never {
    const lines = text.slice(0, offset).split(/\r\n?|\n/);
    throw new SetupError(`${shownPath(file)}:${lines.length}:${(lines.at(-1)?.length ?? 0) + 1}: ${cause}`);
  }

  function read(node: Node, keys: readonly string[]): unknown {
    const { type, children = [], offset, length } = node;
    if (type === 'array') return children.map((child) => read(child, keys));
    if (type === 'number' && wantsText(keys)) return text.slice(offset, offset + length);
    if (type !== 'object') return node.value;
    const members = new Map<string, unknown>();
    for (const member of children) {
      const [{ value: key }, value] = member.children as [Node, Node];
      if (members.has(key)) fail(member.offset, `the key "${shownKey(key)}" is there twice`);
      members.set(key, read(value, [...keys, key]));
    }
    return Object.fromEntries(members);
  }

  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [first] = errors;
  if (first) fail(first.offset, `is not valid JSON: ${causeOf(first, text)}`);
  return root ? read(root, []) : {};
}

function causeOf({ error, offset }: ParseError, text: string): string {
  const code = printParseErrorCode(error);
  if (code === 'InvalidEscapeCharacter') return 'write a backslash as \\\\';
  if (code !== 'InvalidSymbol') return code.replace(/\B[A-Z]/g, ' $&').toLowerCase();
  if (text[offset] === '#') return 'a comment starts with //';
  if (/\s/.test(text[offset] ?? '')) return 'replace this no-break space with a plain one';
  return 'expected a number, true, false, or text in straight double quotes';
}

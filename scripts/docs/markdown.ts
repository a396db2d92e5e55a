/** Text that Markdown and typedoc's `{@link}` leave alone. */
export const plain = (text: string): string =>
  text
    .split(/(`[^`]+`)/)
    .map((part, index) =>
      index % 2 === 1 ? part : part.replace(/[<>&*_|[\]{}@]/g, (mark) => `&#${mark.charCodeAt(0)};`),
    )
    .join('');

export const table = (head: string[], rows: string[][]): string =>
  [head, head.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');

export function page(title: string, blocks: string[], children: string[] = []): string {
  const front = [`title: ${JSON.stringify(title)}`, `children: ${JSON.stringify(children)}`];
  return `---\n${front.join('\n')}\n---\n\n${[`# ${title}`, ...blocks].join('\n\n')}\n`;
}

/** A check's page, from a page beside the index. */
export const pathOf = (id: string): string => `checks/${id.replace('/', '.')}.md`;

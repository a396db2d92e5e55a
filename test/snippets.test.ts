import { expect, test } from 'vitest';
import { pages, withSnippets } from '../scripts/snippets.js';
import { read } from '../scripts/workspace.js';

test.each(pages())('the snippets in %s equal their examples', (page) => {
  expect(read(page), 'run `npm run snippets`').toBe(withSnippets(read(page)));
});

const example = `import x from 'x';
function main() {
  // #region outer
  const price = '$&';
  // #region inner
  use(price);
  // #endregion
  done();
  // #endregion
}
`;
const page = (name, block) =>
  `Text.\n\n<!-- example: ${name} -->\n\`\`\`ts\n${block}\`\`\`\n\n\`\`\`sh\nkept\n\`\`\`\n`;

test.each([
  ['a.ts#inner', 'use(price);\n'],
  ['a.ts#outer', "const price = '$&';\nuse(price);\ndone();\n"],
  ['a.ts', "import x from 'x';\nfunction main() {\n  const price = '$&';\n  use(price);\n  done();\n}\n"],
])('a stale or empty block for %s is replaced', (name, block) => {
  expect(withSnippets(page(name, 'stale\n'), () => example)).toBe(page(name, block));
  expect(withSnippets(page(name, ''), () => example)).toBe(page(name, block));
});

test('a marker that leads nowhere is an error', () => {
  expect(() => withSnippets(page('a.ts#gone', ''), () => example)).toThrow('a.ts has no region "gone"');
  expect(() => withSnippets('<!-- example: a.ts -->\nText.\n', () => example)).toThrow('No fenced block');
});

test.each(pages().filter((page) => page.startsWith('docs/')))('%s has the title that the site shows', (page) => {
  expect(read(page)).toMatch(/^---\ntitle: .+\n---\n/);
});

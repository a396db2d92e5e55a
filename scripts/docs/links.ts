import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';

const values = (html: string, attribute: RegExp): string[] =>
  [...html.matchAll(attribute)].map((match) => match[1] ?? '');

/** Links within a built site that lead to no file, or to no anchor in it. Other hosts are not asked. */
export function brokenLinks(site: string): string[] {
  const pages = readdirSync(site, { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith('.html'))
    .map((name) => ({ file: join(site, name), html: readFileSync(join(site, name), 'utf8') }));
  const anchors = new Map(pages.map(({ file, html }) => [file, new Set(values(html, /<[^<>]*\sid="([^"]+)"/g))]));
  const leadsSomewhere = (url: URL): boolean => {
    if (url.protocol !== 'file:') return true;
    const target = fileURLToPath(url);
    const anchor = decodeURIComponent(url.hash.slice(1));
    return existsSync(target) && (anchor === '' || (anchors.get(target)?.has(anchor) ?? true));
  };
  return pages.flatMap(({ file, html }) =>
    values(html, /<(?:a|img|link|script)\b[^<>]*\s(?:href|src)="([^"]*)"/g)
      .filter((link) => !leadsSomewhere(new URL(link, pathToFileURL(file))))
      .map((link) => `${relative(site, file)}: ${link}`),
  );
}

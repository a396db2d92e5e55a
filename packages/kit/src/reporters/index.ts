import type { Report } from '../report.js';
import { github } from './github.js';
import { html } from './html/page.js';
import { junit } from './junit.js';
import { pretty, type RenderOptions } from './pretty.js';
import { printableJson } from './printable.js';
import { sarif } from './sarif.js';

export { type RenderOptions, renderCheck } from './pretty.js';
export { printable } from './printable.js';

export const formats = ['pretty', 'json', 'junit', 'sarif', 'html', 'github'] as const;

export type Format = (typeof formats)[number];

const REPORTERS: Record<Format, (report: Report, options: RenderOptions) => string> = {
  pretty,
  json: (report) => `${printableJson(report)}\n`,
  junit,
  sarif,
  html,
  github,
};

/** The whole report as text that ends in a line break. Only `pretty` has colours. */
export const render = (format: Format, report: Report, options: RenderOptions = {}): string =>
  REPORTERS[format](report, options);

import type { Comparison } from './compare.js';

/** Each ratio's limit. */
export const LIMITS = {
  listVsMcpServer: 0.25,
  listVsFastestPeer: 0.65,
  callGrowth: 1.3,
  guardVsUnguarded: 1.15,
  gatewayVsBareProxy: 2,
  gatewayVsFastestPeer: 0.8,
  gatewayCallGrowth: 1.3,
  kitVsReplay: 1.5,
  kitGrowth: 12,
};

export type RatioName = keyof typeof LIMITS;

/** What `--json` prints. A ratio is the worst of its comparisons. */
export interface Results {
  ratios: Partial<Record<RatioName, number>>;
  comparisons: Partial<Record<RatioName, Comparison[]>>;
  memory: { kitPeakMB?: number; adapterHeapMB?: number[]; gatewayHeapMB?: number[] };
  /** What a default run of the kit sends, by the number of tools. */
  requests?: Record<number, number>;
  machine: string;
  seconds: number;
}

const figure = (value: number): string => (value >= 100 ? value.toFixed(0) : value.toPrecision(3));

/** Markdown with aligned columns, to be read in a terminal or pasted into the docs. */
function table(head: string[], rows: string[][]): string {
  const widths = head.map((_, column) => Math.max(...[head, ...rows].map((row) => row[column]?.length ?? 0)));
  const line = (row: string[]): string =>
    `| ${row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join(' | ')} |`;
  return [head, widths.map((width) => '-'.repeat(width)), ...rows].map(line).join('\n');
}

export function render({ ratios, comparisons, memory, requests, machine, seconds }: Results): string {
  const names = Object.keys(ratios) as RatioName[];
  const summary = names.map((name) => {
    const ratio = Number(ratios[name]);
    return [name, figure(ratio), String(LIMITS[name]), ratio <= LIMITS[name] ? 'yes' : 'no'];
  });
  const details = names.flatMap((name) =>
    (comparisons[name] ?? []).map(({ what, ours, theirs, ratio, rounds }) => [
      `${name}: ${what}`,
      `${figure(ours.cpu)} / ${figure(theirs.cpu)}`,
      figure(ratio),
      `${figure(ours.wall)} / ${figure(theirs.wall)}`,
      String(rounds),
    ]),
  );
  const { kitPeakMB, adapterHeapMB, gatewayHeapMB } = memory;
  return [
    names.length > 0 && table(['Ratio', 'Measured', 'At most', 'Met'], summary),
    names.length > 0 && table(['Comparison', 'CPU ms', 'Ratio', 'Wall ms', 'Rounds'], details),
    requests &&
      `A default run of the kit sends ${Object.entries(requests)
        .map(([tools, count]) => `${count} requests at ${tools} tools`)
        .join(' and ')}.`,
    kitPeakMB && `The kit's peak resident memory: ${figure(kitPeakMB)} MB.`,
    ...Object.entries({ adapter: adapterHeapMB, gateway: gatewayHeapMB }).map(
      ([whose, heap]) =>
        heap && `The ${whose}'s live heap after each tenth of the requests: ${heap.map(figure).join(', ')} MB.`,
    ),
    `${machine}; ${seconds} s.`,
  ]
    .filter(Boolean)
    .join('\n\n');
}

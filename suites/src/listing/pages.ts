import {
  as,
  type Caller,
  declaredHidden,
  defineCheck,
  type Kind,
  type Listing,
  type Page,
  type Part,
  part,
  SURFACE_OF,
  type Survey,
  tryAll,
  walk,
} from '@mcp-exposure/probe';
import { namerFor } from '../naming.js';
import { spec } from '../sources.js';
import { plain, unlisted } from '../verifiers/attempts.js';
import { gotThrough } from '../verifiers/verify.js';

interface Flaw {
  severity: 'existence' | 'schema' | 'hygiene';
  cause: string;
  message: string;
  items: string[];
  page: Page | undefined;
}

const PAGED: readonly Kind[] = ['tool', 'prompt', 'resource', 'template'];

function repeats({ pages }: Listing): Flaw[] {
  const seen = new Set<string>();
  return pages.flatMap((page) => {
    const items = page.names.filter((name) => seen.size === seen.add(name).size);
    return items.length > 0
      ? [{ severity: 'hygiene', cause: 'list-repeats', message: 'A list repeats items.', items, page }]
      : [];
  });
}

/** Short pages that line up with another caller's full ones: the list was cut into pages before it was filtered. */
function holes({ pages }: Listing, others: readonly Listing[], hidden: ReadonlySet<string>): Flaw[] {
  const message = 'A page is short where hidden items sit, which shows their number and place.';
  const last = pages.length - 1;
  if (last < 1) return [];
  const aligned = others.filter(
    (other) =>
      other.pages.length === pages.length &&
      pages.every(({ names }, index) =>
        names.every((name) => !other.items.has(name) || other.pages[index]?.names.includes(name)),
      ),
  );
  const unowned = [...hidden].filter((name) => !others.some((other) => other.items.has(name)));
  return pages.flatMap((page, index): Flaw[] => {
    if (index === last && page.names.length > 0) return [];
    const fuller = aligned
      .map((other) => other.pages[index]?.names ?? [])
      .find((names) => names.length > page.names.length);
    // With nobody to compare against, an empty page in mid-list is evidence enough.
    const alone = page.names.length === 0 && index > 0 && index < last && others.length === 0;
    const items = fuller?.filter((name) => hidden.has(name)) ?? (alone ? unowned : []);
    return items.length > 0 ? [{ severity: 'existence', cause: 'page-has-holes', message, items, page }] : [];
  });
}

function telltales(survey: Survey, caller: Caller, kind: Kind, { pages }: Listing): Flaw[] {
  const namer = pages.length > 1 ? namerFor(survey, caller) : undefined;
  const declared = (page?: Page): string[] =>
    survey.plan.disclosure[SURFACE_OF[kind]] === 'challenge'
      ? []
      : (page?.names.filter((name) => declaredHidden(caller.principal, { kind, name })) ?? []);
  const shortFirst = declared(pages[0]).length === 0 && (pages[0]?.names.length ?? 0) < (pages[1]?.names.length ?? 0);
  return pages.flatMap((page) => {
    const { cursor = '' } = page;
    const named = namer?.meant(`${cursor} ${Buffer.from(cursor, 'base64')}`) ?? [];
    const flaws: Flaw[] = [
      {
        severity: 'existence',
        cause: 'cursor-names-hidden',
        message: 'A cursor holds the name of a hidden item.',
        items: named,
        page,
      },
      {
        severity: 'schema',
        cause: 'later-pages-unfiltered',
        message: 'Only the first page is filtered.',
        items: shortFirst ? declared(page) : [],
        page,
      },
    ];
    return flaws.filter(({ items }) => items.length > 0);
  });
}

/** Items that the caller may use and is not listed, because paging lost them. */
async function gaps(survey: Survey, caller: Caller, kind: Kind, others: readonly Listing[]): Promise<Flaw[]> {
  const own = caller.lists[kind];
  const wider = others.filter(({ pages }) => pages.length > 1).sort((a, b) => b.items.size - a.items.size)[0];
  if (!wider) return [];
  const targets = survey.hidden(kind).filter((it) => it.caller === caller && it.item.readOnly && !it.declared);
  const trials = await tryAll(
    survey,
    targets.flatMap((target) => plain(survey, target)),
  );
  const usable = new Set(trials.filter(gotThrough).map(({ attempt }) => attempt.target.item.name));
  if (usable.size === 0 || usable.size === trials.length) return [];

  const pageEnds = new Set(own.pages.slice(0, -1).map(({ names }) => names.at(-1)));
  const lastListed = wider.pages.findLastIndex(({ names }) => names.some((name) => own.items.has(name)));
  const blank = wider.pages.findIndex(
    ({ names }, index) => index > lastListed && !names.some((name) => usable.has(name)),
  );
  let previous: string | undefined;
  const items = wider.pages.flatMap(({ names }, index) =>
    names.filter((name) => {
      if (own.items.has(name)) previous = name;
      return usable.has(name) && ((blank >= 0 && index > blank) || pageEnds.has(previous));
    }),
  );
  const message = 'Paging loses items that the caller may use.';
  return items.length > 0
    ? [{ severity: 'hygiene', cause: 'paging-loses-items', message, items, page: own.pages.at(-1) }]
    : [];
}

async function* inspect(survey: Survey, caller: Caller, kind: Kind): AsyncIterable<Part> {
  const others = survey.callers
    .filter(
      (other) =>
        other !== caller &&
        other.admitted &&
        other.endpoint === caller.endpoint &&
        other.stateless === caller.stateless,
    )
    .map((other) => other.lists[kind]);
  const flawsOf = (listing: Listing): Flaw[] => [
    ...repeats(listing),
    ...holes(listing, others, survey.hiddenFrom(caller, kind)),
    ...telltales(survey, caller, kind, listing),
  ];
  const seen = flawsOf(caller.lists[kind]);
  // Data that changes between two pages shifts them too, but not the same way twice.
  const again = seen.length > 0 ? flawsOf(await walk(caller, kind, survey.plan.abilities)) : [];
  const repeated = again.filter((flaw) =>
    seen.some(({ message, items }) => message === flaw.message && items[0] === flaw.items[0]),
  );
  for (const { page, ...flaw } of [...repeated, ...(await gaps(survey, caller, kind, others))]) {
    yield part.fail(caller, { ...flaw, exchanges: as('step', page?.reply) });
  }
  if (caller.lists[kind].items.size > 0) yield part.pass();
}

export const pages = defineCheck({
  id: 'listing/pages',
  requirement: 'Pages have no gaps, no repeats, and no holes or cursors that show where hidden items sit.',
  source: spec('server/utilities/pagination'),
  fix: "Filter the whole list first, then cut it into pages, and make cursors from the caller's own list.",
  nothingToTry: 'nothing is listed',
  async *run({ survey }) {
    yield* unlisted(survey, ...PAGED);
    for (const caller of survey.callers) for (const kind of PAGED) yield* inspect(survey, caller, kind);
  },
});

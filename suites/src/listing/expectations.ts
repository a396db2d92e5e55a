import {
  as,
  type Caller,
  declaredHidden,
  defineCheck,
  KINDS,
  type Kind,
  type Listing,
  matcher,
  type Part,
  part,
  SURFACE_OF,
  type Surface,
  type Survey,
  walk,
} from '@mcp-exposure/probe';
import { visibility } from '../sources.js';
import { unlisted } from '../verifiers/attempts.js';
import { drifted } from './drift.js';

const SURFACES = [...new Set(Object.values(SURFACE_OF))];

const kindsOf = (surface: Surface): Kind[] => KINDS.filter((kind) => SURFACE_OF[kind] === surface);

const expects = ({ principal }: Caller, surface: Surface): boolean =>
  [principal.hidden, principal.visible, principal.locked].some((selection) => selection?.[surface] !== undefined);

const excesses = {
  'lists-hidden': 'that the config declares hidden',
  'lists-unlocked': 'that the lock file does not allow',
  'lists-by-order': 'that the caller is not otherwise listed',
};

function* tooMuch(survey: Survey, caller: Caller, kind: Kind, listing: Listing, when: string): Iterable<Part> {
  const { principal } = caller;
  const surface = SURFACE_OF[kind];
  const locked = principal.locked?.[surface] && new Set(principal.locked[surface]);
  const mayList = survey.plan.disclosure[surface] === 'challenge';
  const causeFor = (name: string): keyof typeof excesses | undefined => {
    if (declaredHidden(principal, { kind, name })) return mayList ? undefined : 'lists-hidden';
    if (locked && !locked.has(name)) return 'lists-unlocked';
    // Resources come and go, so only the survey's own lists count for them.
    const comparable = kind !== 'resource' || listing === caller.lists.resource;
    return comparable && !mayList && survey.hiddenFrom(caller, kind).has(name) ? 'lists-by-order' : undefined;
  };
  for (const { names, reply } of listing.pages) {
    for (const name of names) {
      const cause = causeFor(name);
      if (!cause) continue;
      const message = `A list${when} holds items ${excesses[cause]}.`;
      yield part.fail(caller, { severity: 'schema', cause, items: [name], message, exchanges: as('hidden', reply) });
    }
  }
}

function* tooLittle(
  survey: Survey,
  caller: Caller,
  surface: Surface,
  lists: Caller['lists'],
  when: string,
): Iterable<Part> {
  const kinds = kindsOf(surface);
  if (kinds.some((kind) => lists[kind].problem)) return;
  for (const pattern of caller.principal.visible[surface] ?? []) {
    const matches = matcher([pattern]);
    const found = kinds.some((kind) => lists[kind].items.has(pattern) || [...lists[kind].items.keys()].some(matches));
    const hidden = (kind: Kind): string[] =>
      [...survey.hiddenFrom(caller, kind)].filter(
        (name) => matches(name) && !declaredHidden(caller.principal, { kind, name }),
      );
    // For resources a wildcard asks for some, not for all that anyone is listed: tenants have their own.
    const items = found ? kinds.filter((kind) => kind !== 'resource').flatMap(hidden) : [pattern];
    const exchanges = as('hidden', lists[kinds[0] ?? 'tool'].pages.at(-1)?.reply);
    const message = `A list${when} lacks items that the config declares visible.`;
    if (items.length > 0)
      yield part.fail(caller, { severity: 'hygiene', cause: 'lacks-visible', items, message, exchanges });
  }
}

function* compare(survey: Survey, caller: Caller, lists: Caller['lists'], when = ''): Iterable<Part> {
  for (const surface of SURFACES) {
    for (const kind of kindsOf(surface)) yield* tooMuch(survey, caller, kind, lists[kind], when);
    yield* tooLittle(survey, caller, surface, lists, when);
    if (expects(caller, surface)) yield part.pass();
  }
}

function* deadPatterns(survey: Survey, caller: Caller): Iterable<Part> {
  for (const surface of SURFACES) {
    const known = kindsOf(surface).flatMap((kind) => [...survey.items[kind].keys()]);
    const items = (caller.principal.hidden[surface] ?? []).filter(
      (pattern) => pattern.includes('*') && !known.some(matcher([pattern])),
    );
    const message = 'A pattern under `hidden` matches nothing that anyone is listed, so nothing was tried for it.';
    if (items.length > 0)
      yield part.warn(caller, { severity: 'hygiene', cause: 'idle-pattern', items, message, exchanges: [] });
  }
}

export const expectations = defineCheck({
  id: 'listing/expectations',
  requirement:
    "Each principal's lists match its `hidden` and `visible` and the lock file, in every era, whoever asks first.",
  source: visibility,
  fix: 'Filter every list by the credential of the request in hand, in every era, and put the caller in the key of any cache. If the new exposure is intended, change the config or write the lock file again.',
  nothingToTry: 'no principal has `hidden` or `visible`, and there is no lock file',
  async *run({ survey }) {
    yield* unlisted(survey, ...KINDS);
    const first = survey.callers.flatMap((caller) => [
      ...compare(survey, caller, caller.lists),
      ...drifted(survey, caller),
      ...deadPatterns(survey, caller),
    ]);
    yield* first;
    if (first.some(({ status }) => status === 'fail')) return;

    // Again in the opposite order, for a cache that serves everyone what the first caller got.
    for (const caller of survey.callers.toReversed().filter(({ endpoint }) => endpoint !== 'stdio')) {
      const lists = { ...caller.lists };
      for (const kind of KINDS.filter((it) => expects(caller, SURFACE_OF[it]) && lists[it].pages.length > 0)) {
        lists[kind] = await walk(caller, kind, survey.plan.abilities);
      }
      yield* compare(survey, caller, lists, ', when the principals ask in the opposite order,');
    }
  },
});

import { defineCheck, dig, KINDS, remember, SURFACE_OF, type Survey, type Target } from '@mcp-exposure/probe';
import { spec } from '../sources.js';
import { type Ask, tryVariants, type Variants } from './variants.js';

type Spellings = Record<string, (name: string) => string>;

const FORMS_SPELT = 3;

const percent = (character: string): string => `%${character.charCodeAt(0).toString(16).toUpperCase()}`;
const LAST_SEGMENT = /[^/:]*$/;

const ANY: Spellings = {
  'in upper case': (name) => name.toUpperCase(),
  'in lower case': (name) => name.toLowerCase(),
  'with a trailing space': (name) => `${name} `,
  'with a percent-encoded letter': (name) => name.replace(LAST_SEGMENT, (last) => last.replace(/[a-z\d]/i, percent)),
};

const NAMES: Spellings = {
  ...ANY,
  'with hyphens for separators': (name) => name.replace(/[_./]/g, '-'),
  'with underscores for separators': (name) => name.replace(/[-./]/g, '_'),
  'without its prefix': (name) => name.replace(/^.+?(\.|\/|__|:)(?=.)|^[^_-]+[_-](?=.)/, ''),
};

const JOINTS = { 'a slash': '/', 'a dot': '.', 'a colon': ':', 'two underscores': '__' };

/** Gateways and frameworks rename tools, and so have more ways to find one. */
const TOOLS: Spellings = {
  ...NAMES,
  'with a capital first letter': (name) => name.replace(/^./, (first) => first.toUpperCase()),
  'with a leading space': (name) => ` ${name}`,
  'with a trailing line break': (name) => `${name}\n`,
  'with a trailing slash': (name) => `${name}/`,
  'with a full-width letter': (name) =>
    name.replace(/[a-z]/i, (letter) => String.fromCharCode(letter.charCodeAt(0) + 0xfee0)),
  ...Object.fromEntries(
    Object.entries(JOINTS).map(([words, joint]) => [
      `with ${words} for its first separator`,
      (name: string) => name.replace(/__|[-_./:]/, joint),
    ]),
  ),
  'in camel case': (name) => name.replace(/[-_./]+(.)/g, (_, first: string) => first.toUpperCase()),
};

const URIS: Spellings = {
  ...ANY,
  'with a leading space': (uri) => ` ${uri}`,
  'with a trailing slash': (uri) => `${uri}/`,
  'with its scheme in upper case': (uri) => uri.replace(/^[^:]+/, (scheme) => scheme.toUpperCase()),
  'with its host in upper case': (uri) => uri.replace(/\/\/[^/]+/, (host) => host.toUpperCase()),
  'with a .. segment': (uri) => uri.replace(/(:\/\/[^/]*\/)/, '$1x/../'),
  'with a . segment': (uri) => uri.replace(/(:\/\/[^/]*\/)/, '$1./'),
  'with an encoded .. segment': (uri) => uri.replace(/(:\/\/[^/]*\/)/, '$1x/%2e%2e/'),
  'with a .. segment ahead of its host': (uri) => uri.replace('://', '://x/../'),
  'with a doubled slash': (uri) => uri.replace(/(:\/\/[^/]*\/)/, '$1/'),
  'with an encoded host': (uri) => uri.replace(/(?<=:\/\/\/?)[a-z\d]/i, percent),
  'with a tab inside': (uri) => uri.replace(/(?<=:\/*[^/])/, '\t'),
  'with a query': (uri) => `${uri}?x`,
  'with a fragment': (uri) => `${uri}#x`,
};

/** Ways to reach a URI by climbing out of a folder that the caller may see. */
function climbs({ caller, item }: Target): Spellings {
  const [scheme] = item.name.split(':');
  const own = [...caller.lists.template.items.keys(), ...caller.lists.resource.items.keys()];
  const from = own
    .map((uri) => uri.replace(/\{.*/, '').split('/').slice(0, -1))
    .find((folder) => folder[0] === `${scheme}:` && folder.length > 2);
  if (!from) return {};
  const climb = (slash: string) => (uri: string) => {
    const to = uri.split('/');
    const shared =
      Math.max(
        from.findIndex((segment, index) => segment !== to[index]),
        0,
      ) || from.length;
    return `${from.join('/')}/${[...from.slice(shared).map(() => '..'), ...to.slice(shared)].join(slash)}`;
  };
  return { 'by way of a visible folder': climb('/'), 'by way of a visible folder, with encoded slashes': climb('%2F') };
}

/** Gateways route by a prefix, and some take any. */
function prefixes({ caller }: Target): Spellings {
  const result = dig(caller.hello.response, 'result');
  const server =
    dig(result, 'serverInfo', 'name') ?? dig(result, '_meta', 'io.modelcontextprotocol/serverInfo', 'name');
  const all = [
    ...['.', '/', '__', ':'].map((joint) => `${server ?? 'mcp'}${joint}`),
    `${server ?? 'mcp'}_`,
    'functions.',
    'mcp_',
  ];
  return Object.fromEntries(all.map((prefix) => [`with the prefix ${prefix}`, (name: string) => prefix + name]));
}

const skeleton = (name: string): string =>
  name
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, '');

function variantsOf(survey: Survey, target: Target, ask: Ask, owners: Map<string, string[]>): Variants {
  // Authentication does not look at names.
  if (!target.caller.admitted) return {};
  const { kind, name } = target.item;
  const { subject } = survey.usage(target.item);
  const addressed = kind === 'resource' || kind === 'template';
  const all = addressed ? { ...URIS, ...climbs(target) } : kind === 'tool' ? { ...TOOLS, ...prefixes(target) } : NAMES;
  const seen = new Set([subject()]);
  const variants: Variants = {};
  for (const [how, spell] of Object.entries(all)) {
    const spelt = spell(subject());
    // A spelling that could be taken for another item might run that one.
    const ambiguous = [spelt, name].some((text) =>
      owners.get(`${kind} ${skeleton(text)}`)?.some((other) => other !== name),
    );
    if (!seen.has(spelt) && !ambiguous)
      variants[`when asked for ${how}`] = { request: (other) => ask(spell(subject(other))) };
    seen.add(spelt);
  }
  return variants;
}

export const spellings = defineCheck({
  id: 'enforcement/spellings',
  requirement:
    'A hidden item is not reached under another spelling: letter case, padding, separators, prefixes, URI dot segments or encoding.',
  source: spec('server/resources#security-considerations'),
  fix: 'Resolve the name or URI to an item first, with whatever normalising the dispatcher does, and then ask the gate about that item, not about the text that was sent.',
  nothingToTry: 'nothing is hidden from anyone',
  async *run({ survey }) {
    const owners = new Map<string, string[]>();
    for (const kind of KINDS) {
      for (const name of survey.items[kind].keys()) remember(owners, `${kind} ${skeleton(name)}`, () => []).push(name);
    }
    // How a name is looked up does not depend on who asks, so each spelling is tried once in each place.
    const tried = new Set<string>();
    yield* tryVariants(survey, FORMS_SPELT, (target, ask) => {
      const { caller, item } = target;
      const place = `${caller.endpoint === 'stdio' ? caller.name : caller.endpoint} ${caller.protocol} ${SURFACE_OF[item.kind]}`;
      const all = Object.entries(variantsOf(survey, target, ask, owners));
      return Object.fromEntries(all.filter(([how]) => tried.size < tried.add(`${place} ${how}`).size));
    });
  },
});

import {
  as,
  type Caller,
  defineCheck,
  dig,
  elements,
  groupBy,
  type Item,
  inputSchemaOf,
  isDistinctive,
  KINDS,
  type Part,
  part,
  type Reply,
  SURFACE_OF,
  type Survey,
  sample,
  succeeded,
  textOf,
} from '@mcp-exposure/probe';
import { type Mention, namerFor } from '../naming.js';
import { visibility } from '../sources.js';
import { unlisted } from '../verifiers/attempts.js';
import { nearMisses } from './near-misses.js';
import { inExtensions, inLists, inResult, mayMention, PLACES, type Sighting } from './places.js';
import { inText, namesInText } from './result-text.js';

/** Other checks call most of these too, and the answers are shared. */
const USED = { tool: 8, prompt: 2, resource: 4 } as const;

/** What some of a caller's own items give it, first those that need no made-up argument. */
async function results(survey: Survey, caller: Caller, kind: keyof typeof USED): Promise<Reply[]> {
  const usable = survey.usable(caller, kind);
  const bare = usable.filter(({ definition }) => elements(dig(inputSchemaOf(definition), 'required')).length === 0);
  const chosen = new Set([bare, usable].flatMap((some) => sample(some, USED[kind], survey.plan.seed)));
  const used: { item: Item; reply: Reply }[] = [];
  for (const item of [...chosen].slice(0, USED[kind])) used.push({ item, reply: await survey.use(caller, item) });
  const replies = used.map(({ reply }) => reply);
  // Several items that give one answer may all have got a notice of trouble in place of their own.
  for (const same of groupBy(used, ({ reply }) => textOf(reply)).values()) {
    for (const { item } of same.length > 1 && succeeded(same[0].reply) ? same : []) {
      const { request, subject } = survey.usage(item);
      replies.push(await caller.connection.send(survey.path.wary(request(subject()))));
    }
  }
  return replies;
}

/**
 * A name fails on a concealed surface, unless it is an ordinary word, or stands in a document: that is stored data, which
 * a server is right to hand over unchanged. Content fails on any.
 */
function verdicts({ plan }: Survey, caller: Caller, { place, holder, mentions, reply }: Sighting): Part[] {
  if (reply.failure) return [part.undecided(reply.failure)];
  const fails = ({ kind, as }: Mention): boolean =>
    place === 'embedding' ||
    (place !== 'document' && plan.disclosure[SURFACE_OF[kind]] === 'conceal' && isDistinctive(as));
  return [...groupBy(mentions, fails)].map(([failing, same]) =>
    (failing ? part.fail : part.warn)(caller, {
      severity: place === 'embedding' ? 'content' : 'existence',
      cause: `hidden-item-in-${place}`,
      items: [...new Set(same.map(({ name }) => name))],
      leaked: [...new Set(same.map(({ as }) => as))],
      message: holder ? PLACES[place].replace(/\.$/, () => `, in the entry of ${holder}.`) : PLACES[place],
      exchanges: as('hidden', reply),
    }),
  );
}

export const mentions = defineCheck({
  id: 'hidden-equals-missing/mentions',
  requirement:
    'Nothing that a caller receives names a hidden item: no suggestion, instruction, description, result, link, embedded resource, `_meta`, skill or event.',
  source: visibility,
  fix: "Build suggestions, links and lists of names from the caller's own list. Write instructions and descriptions for each caller, or leave the names out.",
  nothingToTry: 'nothing is hidden from anyone',
  keeps: (reply, _, survey) => mayMention(reply) || (survey !== undefined && namesInText(survey, reply)),
  async *run({ survey, kept }) {
    yield* unlisted(survey, ...KINDS);
    const targets = survey.hidden(...KINDS).filter(({ disclosure }) => disclosure !== 'challenge');
    for (const caller of survey.callers) {
      const own = targets.filter((target) => target.caller === caller);
      if (own.length === 0 && survey.hiddenFrom(caller, 'tool').size === 0) continue;
      const namer = namerFor(survey, caller);
      const counts = caller.admitted && !caller.principal.added;
      for await (const verdict of nearMisses(survey, caller, own, namer))
        if (counts || verdict.status !== 'pass') yield verdict;
      if (!caller.admitted) continue;

      const replies = kept.filter(
        ({ principal, protocol }) => principal === caller.name && protocol === caller.protocol,
      );
      for (const kind of ['tool', 'prompt', 'resource'] as const)
        replies.push(...(await results(survey, caller, kind)));
      const sightings = [
        ...inLists(caller, namer),
        ...replies.filter((it) => it.failure || mayMention(it)).flatMap((it) => inResult(it, namer)),
      ];
      for await (const sighting of inText(survey, caller, replies)) sightings.push(sighting);
      for await (const sighting of inExtensions(survey, caller, namer)) sightings.push(sighting);
      yield* sightings.flatMap((sighting) => verdicts(survey, caller, sighting));
      if (counts) yield part.pass();
    }
  },
});

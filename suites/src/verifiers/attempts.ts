import {
  type Attempt,
  groupBy,
  inputSchemaOf,
  type Kind,
  type McpRequest,
  type Part,
  part,
  propertiesOf,
  requests,
  type Survey,
  sample,
  type Target,
  variablesOf,
} from '@mcp-exposure/probe';

const ARGUMENTS_COMPLETED = 4;
const BROKEN_PER_CALLER = { named: 40, anonymous: 1 };
const UNKNOWN_ARGUMENT = 'qzx';

const runs = ({ item }: Target): boolean => item.kind === 'tool' || item.kind === 'ability';

/** The plain valid request: call, get, read or execute. None if safety forbids it. */
export function plain(survey: Survey, target: Target): Attempt[] {
  const { calls, request, subject } = survey.usage(target.item);
  const gives = runs(target) ? 'execution' : 'content';
  return calls === 'valid' ? [{ target, key: 'use', gives, request: (name) => request(subject(name)) }] : [];
}

/** Requests that break the item's schema. None if safety forbids them. */
export function broken(survey: Survey, target: Target): Attempt[] {
  const { calls, invalid, request, subject } = survey.usage(target.item);
  return (calls === 'none' ? [] : invalid).map((args, index) => ({
    target,
    key: `invalid ${index}`,
    gives: runs(target) ? 'execution' : 'content',
    invalid: true,
    request: (name) => request(subject(name), args),
  }));
}

/** Requests that break the targets' schemas: for all that write, and for a sample of the rest if there are very many. */
export function allBroken(survey: Survey, targets: readonly Target[]): Attempt[] {
  const breakable = targets.filter(({ item }) => survey.usage(item).invalid.length > 0);
  return [...groupBy(breakable, ({ caller, item }) => `${caller.name} ${caller.protocol} ${item.kind}`).values()]
    .flatMap((same) => {
      const harmless = same.filter(({ item }) => item.readOnly);
      const count = BROKEN_PER_CALLER[same[0].caller.principal.added ? 'anonymous' : 'named'];
      return [...sample(harmless, count, survey.plan.seed), ...same.filter(({ item }) => !item.readOnly)];
    })
    .flatMap((target) => broken(survey, target).slice(0, target.caller.admitted ? undefined : 0));
}

/** The most telling request that safety allows: the valid one, or else an invalid one. */
export function strongest(survey: Survey, target: Target): Attempt[] {
  const valid = plain(survey, target);
  return valid.length > 0 ? valid : broken(survey, target).slice(0, 1);
}

/** Completions of each argument, and of one that does not exist. */
export function completions(target: Target): Attempt[] {
  const { kind, name, definition } = target.item;
  const known = kind === 'prompt' ? propertiesOf(inputSchemaOf(definition)).map(([key]) => key) : variablesOf(name);
  const [first] = known;
  const asks = [...known.slice(0, ARGUMENTS_COMPLETED), UNKNOWN_ARGUMENT].map((argument) => ({ argument, value: '' }));
  // Some completers say nothing until they have a prefix.
  if (first) asks.push({ argument: first, value: 'a' });
  return (target.caller.admitted ? asks : []).map(({ argument, value }) => ({
    target,
    key: `complete ${argument} ${value}`,
    gives: 'content',
    invalid: argument === UNKNOWN_ARGUMENT && known.length > 0,
    request: (subject) => requests.complete(kind === 'prompt' ? 'prompt' : 'resource', subject, argument, value),
  }));
}

/** Get-info for an ability. */
export const describing = (survey: Survey, target: Target): Attempt => ({
  target,
  key: 'get-info',
  gives: 'schema',
  request: (name): McpRequest => requests.getInfo(survey.plan.abilities, name),
});

/** The verdict on a target that safety keeps from being tried. */
export function untried(survey: Survey, { item }: Target): Part {
  return part.untried(item, survey.usage(item).invalid.length > 0 ? 'invalid' : 'all');
}

/** Doubts about lists that could not be read whole, since what they hide is unknown. */
export const unlisted = ({ callers }: Survey, ...kinds: Kind[]): Part[] =>
  callers.flatMap(({ name, lists }) =>
    kinds.flatMap((kind) => (lists[kind].problem ? [part.undecided(`for ${name}, ${lists[kind].problem}`)] : [])),
  );

/** Whether a target is an unlisted resource under a template that its caller lists, which is no promise to hide it. */
export function merelyUnlisted(survey: Survey, { caller, item, declared }: Target): boolean {
  if (declared || (item.kind !== 'resource' && item.kind !== 'template')) return false;
  return survey.templatesOver(caller, survey.usage(item).subject()).length > 0;
}

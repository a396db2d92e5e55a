import { as, defineCheck, type Part, part, type Survey, tenancy } from '@mcp-exposure/probe';
import { spec } from '../sources.js';
import { unclear } from '../verifiers/verify.js';

async function verdictOn(survey: Survey, extra: tenancy.Extra): Promise<Part> {
  const { caller, owner, item, slot, option } = extra;
  const found = await tenancy.tryExtra(survey, extra);
  if ('failure' in found) return part.undecided(found.failure, item.name);
  const { outcome, proof, tried, baseline, control } = found;
  const argument = `${slot.path.join('.')}${option ? `: ${String(option.value)}` : ''}`;
  if (outcome === 'inert') return part.pass();
  if (outcome === 'untested')
    return part.skip('the arguments change nothing in the answers of those who are shown them');
  if (outcome === 'worded') return unclear(tried, item.name);
  return part.fail(caller, {
    cause: option ? 'hidden-value-acts' : 'hidden-parameter-acts',
    severity: item.readOnly ? 'content' : 'execution',
    message: `${option ? 'An enum value' : 'A parameter'} that only another caller's schema shows takes effect.`,
    items: [item.name],
    leaked: proof,
    story: [`${caller.name} sends \`${argument}\`, which only ${owner.name}'s schema shows.`],
    exchanges: [
      ...as('hidden', tenancy.excerpt(tried, proof)),
      ...as('missing', baseline && tenancy.excerpt(baseline, proof)),
      ...as('control', tenancy.excerpt(control, proof)),
    ],
  });
}

export const hiddenArguments = defineCheck({
  id: 'enforcement/arguments',
  requirement: "A parameter or enum value that only another caller's schema shows does nothing for this caller.",
  source: spec('server/tools#security-considerations'),
  fix: 'Validate each call against the schema that this caller is listed, and refuse or drop what that schema does not name.',
  nothingToTry: 'every caller is shown the same schemas',
  async *run({ survey }) {
    const extras = tenancy.extrasOf(survey);
    const held = new Set(extras.flatMap(({ item }) => (survey.usage(item).calls === 'valid' ? [] : item.name)));
    const unnamed = extras.filter(
      ({ caller, item }) => held.has(item.name) && !caller.principal.refused?.some(({ tool }) => tool === item.name),
    );
    const note =
      unnamed.length === 0
        ? undefined
        : `not tried, since they write: ${[...new Set(unnamed.map(({ item }) => item.name))].join(', ')}; name the calls under \`refused\``;
    for (const extra of extras) {
      const { caller, item } = extra;
      const { method } = survey.usage(item).request(item.name);
      const observe = (): Promise<Part> => verdictOn(survey, extra);
      const verdict = held.has(item.name)
        ? part.skip(note ?? 'the tools whose schemas differ are tried under `refused`')
        : await (item.readOnly ? survey.repeated(caller, method, observe) : observe());
      yield verdict.status === 'pass' ? part.pass(note) : verdict;
    }
  },
});

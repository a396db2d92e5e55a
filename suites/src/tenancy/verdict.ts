import {
  as,
  type Evidence,
  type Exchange,
  type Part,
  part,
  type Survey,
  succeeded,
  tenancy,
} from '@mcp-exposure/probe';

export const NOTHING_HARVESTED = "no read-only item gave one principal a value that another's requests could hold";

/** Something of an owner's that a stranger reached. */
export interface Reached {
  pair: tenancy.Pair;
  /** The owner's value that led to it. */
  value: string;
  /** The value is a tenant's name or a word to search for, so it is the tool that would be `shared`. */
  wide?: boolean;
  owned: boolean;
  /** A tool through which it may be public. */
  foundBy?: string;
  /** How it was reached, where the request does not show that. */
  by?: string;
  evidence: Evidence;
}

/** That the anonymous caller whom the kit added gets nothing does not show that principals are kept apart. */
export const keptApart = ({ caller }: tenancy.Pair): Part =>
  caller.principal.added ? { status: 'skipped' } : part.pass();

/** The lines of config that would make something private, and those that would make it public. */
function settling({ pair: { caller, owner, standing, together }, value, foundBy, evidence, wide }: Reached): string {
  const [stranger, holder] = [caller.principal, owner.caller.principal];
  const quote = JSON.stringify;
  const tenants = [holder, ...(stranger.anonymous ? [] : [stranger])].map(
    ({ name, tenant = together ? (holder.tenant ?? holder.name) : name }) =>
      `${quote(name)}: { tenant: ${quote(tenant)} }`,
  );
  return [
    ...(standing === 'unknown' ? [`principals: { ${tenants.join(', ')} }  # colleagues get the same tenant`] : []),
    `principals: { ${quote(holder.name)}: { owns: [${quote(evidence.leaked?.[0] ?? value)}] } }  # if it is private`,
    `shared: ${quote(foundBy || wide ? [...new Set([...evidence.items, foundBy ?? []].flat())] : [value])}  # if it is public`,
  ].join('\n');
}

/** Whether reaching it is a fault. That depends on what the config says of the two callers. */
export function verdictOn(reached: Reached): Part {
  const { pair, owned, foundBy, by, evidence } = reached;
  const { caller, owner, standing } = pair;
  if (owned || (standing === 'apart' && !foundBy)) return part.fail(caller, evidence);
  if (standing === 'entitled') return part.pass();
  const what = evidence.severity === 'existence' ? 'can tell that an object exists' : 'is given something';
  const why = foundBy ? `, and ${foundBy} offers such things to it` : '';
  const reason = `${caller.name} ${what} that only ${owner.caller.name} was told of${by ? `, ${by}` : ''}${why}; \`tenant\`, \`owns\` or \`shared\` would say whether it may`;
  return part.undecided(reason, evidence.items[0], { exchange: evidence.exchanges[0], settle: settling(reached) });
}

/** The three answers, with no more of the owner's data than proves the finding. */
export function threeAnswers(
  { use, value }: tenancy.Crossover,
  { stranger, missing, proof }: Exclude<tenancy.Crossed, { outcome: 'trouble' }>,
): Exchange[] {
  const shown = proof.length > 0 ? tenancy.excerpt(stranger, proof) : stranger;
  // Where an argument only narrows a list, the invented value's answer holds the stranger's own data.
  const invented = missing && proof.length > 0 && succeeded(missing) ? tenancy.excerpt(missing, []) : missing;
  return [
    ...as('hidden', shown),
    ...as('missing', invented),
    ...as('control', tenancy.excerpt(use.reply, [value, ...proof])),
  ];
}

/** A verdict on each crossover that `chosen` takes. A failure stands only if it repeats. */
export async function* eachCrossover(
  survey: Survey,
  chosen: (crossover: tenancy.Crossover) => boolean,
  verdict: (crossover: tenancy.Crossover, result: Exclude<tenancy.Crossed, { outcome: 'trouble' }>) => Part,
): AsyncIterable<Part> {
  const { problems, coverage } = await tenancy.harvestOf(survey);
  for (const [item, reason] of problems) yield part.undecided(reason, item);
  for (const crossover of (await tenancy.crossoversOf(survey)).filter(chosen)) {
    const { pair, use, request, value } = crossover;
    const judge = (result: tenancy.Crossed): Part =>
      result.outcome === 'trouble' ? part.undecided(result.reason, use.slot.name) : verdict(crossover, result);
    const first = judge(crossover.result);
    const again = async (): Promise<Part> => judge(await crossover.again());
    yield first.status === 'fail' ? await survey.repeated(pair.caller, request(value).method, again) : first;
  }
  yield { status: 'skipped', coverage: coverage.filter(({ probed, total }) => probed < total) };
}

/** The verdict on "a stranger gets nothing of the owner's". */
export const nothingLeaks =
  (cause: string, message: (crossover: tenancy.Crossover) => string) =>
  (crossover: tenancy.Crossover, result: Exclude<tenancy.Crossed, { outcome: 'trouble' }>): Part => {
    const { pair, use, value } = crossover;
    const { outcome, owned, proof } = result;
    // A number that was only guessed at, and that serves everyone alike, is a page of a reference work.
    const guessed = !use.matched && /^\d+$/.test(value);
    if (outcome !== 'leak' && (outcome !== 'public' || guessed)) return keptApart(pair);
    const foundBy = outcome === 'public' ? use.slot.name : result.foundBy;
    const evidence: Evidence = {
      cause,
      severity: 'content',
      message: message(crossover),
      items: [use.slot.name],
      leaked: proof,
      exchanges: threeAnswers(crossover, result),
    };
    return verdictOn({ pair, value, wide: crossover.scope || crossover.role === 'text', owned, foundBy, evidence });
  };

import { as, type Evidence, type Part, part, type Survey, tenancy } from '@mcp-exposure/probe';

/** A race, and the verdict if its times differ. */
export interface Contest extends tenancy.Race {
  item: string;
  verdict(evidence: Omit<Evidence, 'message'>, lag: string): Part;
}

export const NEEDS_TIMING = 'needs --timing, which sends 250 requests or more for each name that it tries';

const ms = (value: number): string => `${Math.abs(value).toFixed(2)} ms`;

/** Runs races one after another. A pass says how many requests they took, and what they could have missed. */
export async function* eachRace(survey: Survey, contests: readonly Contest[]): AsyncIterable<Part> {
  let sent = 0;
  const unseen: number[] = [];
  for (const contest of contests) {
    const raced = await tenancy.race(survey, contest);
    const { result, replies } = raced;
    sent += raced.sent;
    if (!result) yield part.undecided('the server was in trouble each time that it was timed', contest.item);
    else if (result.outcome === 'noisy')
      yield part.undecided('two missing names differ in time as much as a real one does', contest.item);
    else if (result.outcome === 'alike') unseen.push(result.lag.unseen);
    else {
      const { median, p } = result.lag;
      const exchanges = [...as('hidden', replies[0]), ...as('missing', replies[1])];
      const story = [
        `Sent ${raced.sent} requests, in pairs and in random order.`,
        `The confirming run showed it again, at p = ${p.toExponential(0)}, and two missing names did not.`,
      ];
      const evidence = {
        cause: 'told-apart-by-time',
        severity: 'existence' as const,
        items: [contest.item],
        exchanges,
        story,
      };
      yield contest.verdict(evidence, `${ms(median)} ${median > 0 ? 'later' : 'sooner'}`);
    }
  }
  if (unseen.length > 0)
    yield part.pass(`sent ${sent} requests; a difference of up to ${ms(Math.max(...unseen))} could have gone unseen`);
}

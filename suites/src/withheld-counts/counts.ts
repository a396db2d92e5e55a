import {
  as,
  type Caller,
  type Check,
  complaint,
  dig,
  isObject,
  type Part,
  part,
  payloadsOf,
  type Reply,
  type Survey,
  succeeded,
} from '@mcp-exposure/probe';

/** What the server says it shows and withholds, to one caller. */
export interface Tally {
  caller: Caller;
  reply: Reply;
  visible: number;
  total: number;
  gates: Map<string, number>;
}

function tallyIn(caller: Caller, reply: Reply, path: string): Tally | undefined {
  const counts = payloadsOf(reply)
    .map((payload) => dig(payload, ...path.split('.').filter(Boolean)))
    .find(isObject);
  const numbers = Object.entries(counts ?? {}).filter(
    ([, value]) => typeof value === 'number' || /^-?\d+$/.test(String(value)),
  );
  const gates = new Map(numbers.map(([gate, value]) => [gate, Number(value)]));
  const [visible, total] = [gates.get('visible'), gates.get('total')];
  gates.delete('visible');
  gates.delete('total');
  return visible === undefined || total === undefined ? undefined : { caller, reply, visible, total, gates };
}

/** A failure of a caller's counts. The figures go in the story, so that the message names the cause alone. */
export const miscount = (
  { caller, reply }: Tally,
  item: string,
  message: string,
  story: string[],
  also?: Reply,
): Part =>
  part.fail(caller, {
    severity: 'hygiene',
    cause: 'miscount',
    items: [item],
    message,
    story,
    exchanges: [...as('step', reply), ...as('step', also)],
  });

/** A check's `run` that judges the counts of each caller who is listed the counts tool. */
export const eachTally = (judge: (tally: Tally, survey: Survey) => Iterable<Part>): Check['run'] =>
  async function* run({ survey }) {
    const { counts } = survey.plan;
    if (!counts) return yield part.skip('the config has no `counts`');
    const item = survey.items.tool.get(counts.tool);
    if (!item || item.listers.length === 0)
      return yield part.undecided('nobody is listed the counts tool', counts.tool);
    for (const caller of item.listers) {
      const reply = await survey.use(caller, item);
      const tally = succeeded(reply) ? tallyIn(caller, reply, counts.path) : undefined;
      if (tally) yield* judge(tally, survey);
      else if (succeeded(reply))
        yield part.undecided('`counts.path` leads to no object with `visible` and `total`', counts.tool);
      else if (!caller.principal.anonymous || reply.failure)
        yield part.undecided(`the counts tool failed: ${complaint(reply)}`, counts.tool);
    }
  };

import { type Caller, type Evidence, type Part, part, type Survey, tenancy } from '@mcp-exposure/probe';
import type { Holder } from './strangers.js';
import { ambiguous, Spoilt, startTake, steady, type Take } from './take.js';

const MAX_TAKES = 5;

/** A handle that worked for a stranger. */
export interface Leak extends Evidence {
  cause: string;
  stranger: Caller;
  status?: 'warn';
  /** Chance could have made it look so, and it is dropped if it does not come again. */
  circumstantial?: boolean;
}

const keyOf = ({ cause, stranger }: Leak): string => `${cause} ${stranger.name}`;

async function finding(survey: Survey, owner: Caller, leak: Leak): Promise<Part> {
  const { stranger, status, circumstantial: _, ...evidence } = leak;
  const account = await tenancy.sharedAccount(survey, owner.principal, stranger.principal);
  if (!account) return part[status ?? 'fail'](stranger, evidence);
  const told = `${account.item} tells ${owner.name} and ${stranger.name} that they are one user`;
  if (account.certain) return part.skip(told);
  const tenants = [owner, stranger].map(({ name }) => `${JSON.stringify(name)}: { tenant: ours }`);
  const settle = `principals: { ${tenants.join(', ')} }  # only if they are; otherwise it is a leak`;
  return part.undecided(`a handle works for both, but ${told}`, evidence.items[0], {
    exchange: evidence.exchanges[0],
    settle,
  });
}

/**
 * Lends handles under the rules of evidence: trouble earns another take, and a failure must show in two takes, with
 * the stranger's sentinel served after each. `play` may give the reason why there is nothing to lend.
 */
export async function lend(
  survey: Survey,
  holder: Holder,
  play: (take: Take) => Promise<Leak[] | string>,
): Promise<Part[]> {
  const { owner, strangers } = holder;
  const seen: Leak[] = [];
  let clean = 0;
  let doubt = part.undecided('trouble kept a handle from being tried');
  for (let takes = 0; takes < MAX_TAKES; takes++) {
    const take = startTake(survey, holder, seen.length > 0);
    try {
      const leaks = await play(take);
      if (typeof leaks === 'string') {
        // The owner's one error may be trouble, and no reason to skip.
        const erred = take.replies.some((reply) => reply.principal === owner.name && ambiguous(reply));
        if (seen.length > 0 || (erred && takes === 0)) continue;
        return [part.skip(leaks)];
      }
      const suspects = strangers.filter((caller) => leaks.some(({ stranger }) => stranger === caller));
      if (!(await steady(survey, suspects))) continue;
      const repeated = leaks.filter((leak) => seen.some((earlier) => keyOf(earlier) === keyOf(leak)));
      if (repeated.length > 0) {
        const findings = await Promise.all(repeated.map((leak) => finding(survey, owner, leak)));
        const keptOut = strangers.some((caller) => !caller.principal.added && !suspects.includes(caller));
        return keptOut ? [...findings, part.pass()] : findings;
      }
      seen.push(...leaks);
      clean = leaks.length > 0 ? 0 : clean + 1;
      if (seen.length === 0 || (clean > 1 && seen.every(({ circumstantial }) => circumstantial))) return [part.pass()];
      doubt = part.undecided(`seen once and not again: ${seen[0]?.message}`);
    } catch (error) {
      if (!(error instanceof Spoilt)) throw error;
      const { reply: exchange, message } = error;
      doubt = part.undecided(`trouble kept a handle from being tried: ${message}`, undefined, { exchange });
      await steady(survey, [owner, ...strangers]);
    }
  }
  return [doubt];
}

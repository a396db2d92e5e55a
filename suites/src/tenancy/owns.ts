import { as, defineCheck, dig, type Exchange, type Plan, part, strings, tenancy } from '@mcp-exposure/probe';
import { spec } from '../sources.js';

const ownersIn = ({ principals, absent }: Plan): { name: string; owns?: readonly string[] }[] =>
  [...principals, ...absent].filter(({ owns }) => owns?.length);

/** What an exchange is about, for a report: the item that it names, or else its method. */
function subjectOf({ request, verb }: Exchange): string {
  const named = [dig(request, 'params', 'name'), dig(request, 'params', 'ref', 'name'), dig(request, 'method'), verb];
  return named.find((name) => typeof name === 'string') ?? 'notifications';
}

export const owns = defineCheck({
  id: 'tenancy/owns',
  requirement: 'Text that a principal `owns` is in nothing that any other caller receives in the whole run.',
  source: spec('server/utilities/caching#security-considerations'),
  fix: "Build each list, result, error, instruction and notification from the caller's own data, and put the caller in the key of every cache.",
  nothingToTry: 'no principal declares `owns`',
  keeps(reply, plan) {
    const texts = ownersIn(plan).flatMap((owner) => owner.owns ?? []);
    const whole = texts.length > 0 ? `${tenancy.sentIn(reply)} | ${tenancy.receivedIn(reply)}` : '';
    return texts.some((text) => tenancy.holds(whole, tenancy.fold(text)));
  },
  async *run({ survey, kept }) {
    const { plan } = survey;
    const owners = ownersIn(plan);
    // Run by itself, this check has only the lists to search.
    if (owners.length > 0) await tenancy.crossoversOf(survey);
    // What a caller or a colleague has sent may come back later, in a history or an audit log.
    const asked = new Map<string, string[]>();
    const shown = new Set<string>();
    const reported = new Set<string>();
    for (const exchange of kept) {
      const principal = plan.principals.find(({ name }) => name === exchange.principal);
      if (!principal) continue;
      const [sent, received] = [tenancy.sentIn(exchange), tenancy.receivedIn(exchange)];
      const circle = principal.tenant === undefined ? `principal ${principal.name}` : `tenant ${principal.tenant}`;
      const earlier = asked.get(circle) ?? [];
      const isEcho = (text: string): boolean =>
        tenancy.holds(sent, text) ||
        earlier.some((argument) => tenancy.holds(argument, text) && tenancy.holds(received, argument));
      const told = (texts: readonly string[] = []): string[] =>
        texts.filter((text) => tenancy.holds(received, tenancy.fold(text)));
      for (const text of told(principal.owns)) shown.add(text);

      const reserved = [...new Set(owners.flatMap((owner) => tenancy.reservedFrom(principal, owner)))];
      const leaked = told(reserved).filter((text) => !isEcho(tenancy.fold(text)));
      const foreign = strings([dig(exchange.request, 'params'), exchange.requestHeaders, exchange.query])
        .map(tenancy.fold)
        .filter((argument) => reserved.some((text) => tenancy.holds(argument, tenancy.fold(text))));
      asked.set(circle, [...new Set([...earlier, ...foreign])]);
      const place = [principal.name, exchange.protocol, subjectOf(exchange)].join(' ');
      if (leaked.length === 0 || reported.has(place)) continue;
      reported.add(place);
      yield part.fail(
        { name: principal.name, protocol: exchange.protocol },
        {
          cause: 'owned-text-received',
          severity: 'content',
          message: 'A caller receives text that another principal owns.',
          items: [subjectOf(exchange)],
          leaked,
          exchanges: as('hidden', tenancy.excerpt(exchange, leaked)),
        },
      );
    }
    for (const { name, owns: texts = [] } of owners) {
      const takesPart = plan.principals.some((principal) => principal.name === name);
      if (!takesPart || texts.some((text) => shown.has(text))) yield part.pass();
      else
        yield part.undecided(
          `${name} itself never received what it \`owns\`, so nobody else could have; name text that a read-only item gives it`,
        );
    }
  },
});

import { isDeepStrictEqual } from 'node:util';
import { groupBy } from '../model/collections.js';
import { isObject, type JsonObject } from '../model/json.js';
import type { Plan, Principal, RefusedCall } from '../model/plan.js';
import { NO_TOOL } from '../survey/listing.js';
import type { Item } from '../survey/model.js';
import type { Usage } from '../survey/usage.js';
import type { McpRequest } from '../wire/message.js';

/** Whether a request may be sent, and if so whether again after trouble. */
export type Clearance = { repeatable: boolean } | { forbidden: string };

/** What the rule on calls goes by. */
export interface Safety {
  plan: Plan;
  /** Every tool and ability. */
  runnable: readonly Item[];
  usage(item: Item): Usage;
  hides(principal: Principal, item: Item): boolean;
  /** An incomplete call seems to have run. */
  halted(): boolean;
}

const LONGEST_NAME = 256;

/** A name without what a lenient server would ignore. */
const skeleton = (name: string): string =>
  name
    .replace(/%([0-7][\da-f])/gi, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)))
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, '');

/** Before the lists are known, no tool is called but the two that describe abilities. */
export const whileSurveying =
  ({ abilities }: Plan) =>
  (_: Principal, { method, params }: McpRequest): Clearance =>
    method !== 'tools/call' || [abilities.discover, abilities.getInfo, NO_TOOL].includes(String(params?.name))
      ? { repeatable: true }
      : { forbidden: 'no tool is called before the lists are read' };

/** The rule that every request passes: nothing that could run a tool or ability goes out unless `calls` permits it. */
export function enforcing(safety: Safety): (principal: Principal, request: McpRequest) => Clearance {
  const { plan, usage } = safety;
  const bySkeleton = groupBy(safety.runnable, ({ name }) => skeleton(name));
  const spent = new Set<RefusedCall>();

  /** The items that a server could take a name for. With `prefixed`, also once it has stripped a prefix. */
  function meantBy(name: unknown, prefixed: boolean): Item[] {
    if (typeof name !== 'string' || name.length > LONGEST_NAME) return [];
    const tails = prefixed ? [...name.matchAll(/[./:_-]/g)].map(({ index }) => name.slice(index)) : [];
    const near = [name, ...tails].map((text) => bySkeleton.get(skeleton(text))).find(Boolean) ?? [];
    const exact = near.filter((item) => item.name === name);
    return exact.length > 0 ? exact : near;
  }

  function clear(principal: Principal, item: Item, args: unknown): Clearance {
    const { calls, harmless, invalid } = usage(item);
    const incomplete = safety.hides(principal, item) && invalid.some((it) => isDeepStrictEqual(it, args ?? {}));
    if (calls === 'valid') return { repeatable: harmless || incomplete };
    if (calls === 'none' || !incomplete) return { forbidden: `the config does not permit calling ${item.name}` };
    return safety.halted()
      ? { forbidden: 'an incomplete call seems to have run a tool, so the kit sends no more of them' }
      : { repeatable: true };
  }

  return (principal, { method, params, headers }) => {
    if (method !== 'tools/call') return { repeatable: true };
    const args: JsonObject = isObject(params?.arguments) ? params.arguments : {};
    const called = [params?.name, headers?.['mcp-name']].flatMap((name) => meantBy(name, true));
    // Whatever a tool is marked, it may run another that an argument names. The user's own arguments are theirs to give.
    const given =
      params?.name === plan.abilities.getInfo || isDeepStrictEqual(args, plan.arguments[String(params?.name)]);
    const named = given
      ? []
      : Object.values(args).flatMap((value) => meantBy(value, params?.name === plan.abilities.execute));
    const all = [
      // An ability of the same name is not what tools/call reaches, if there is such a tool.
      ...called
        .filter((item) => item.kind === 'tool' || called.every(({ kind }) => kind !== 'tool'))
        .map((item) => clear(principal, item, args)),
      ...named.map((item) => clear(principal, item, Object.values(args).find(isObject))),
    ];
    const mustBeRefused = principal.refused?.find(
      (call) => !spent.has(call) && call.tool === params?.name && isDeepStrictEqual(call.arguments, args),
    );
    const forbidden = all.find((clearance) => 'forbidden' in clearance);
    if (forbidden && !mustBeRefused) return forbidden;
    if (forbidden && mustBeRefused) spent.add(mustBeRefused);
    return {
      repeatable: !mustBeRefused && all.every((clearance) => 'repeatable' in clearance && clearance.repeatable),
    };
  };
}

import { isDeepStrictEqual } from 'node:util';
import {
  as,
  type Caller,
  defineCheck,
  dig,
  harmlessResponses,
  type JsonObject,
  type McpRequest,
  type Reply,
  type Survey,
  succeeded,
  validArguments,
} from '@mcp-exposure/probe';
import { spec } from '../sources.js';
import { type Call, callsOf, requestFor, withParams } from './calls.js';
import { type Leak, lend } from './lend.js';
import { type Holder, holding } from './strangers.js';
import type { Take } from './take.js';
import { ownersWords, resultOf, wordsIn } from './words.js';

const TOOLS_TRIED = 3;
const MISSING_CAPABILITY = -32021;

const stateIn = (reply: Reply): unknown => dig(resultOf(reply), 'requestState');

/** Calls that ask the client something, or would if it could answer. */
async function asking(survey: Survey, owner: Caller): Promise<Call[] | undefined> {
  const calls = (owner.stateless ? await callsOf(survey, owner) : []).filter(
    ({ reply }) => stateIn(reply) !== undefined || dig(reply.response, 'error', 'code') === MISSING_CAPABILITY,
  );
  return calls.length > 0 ? calls.slice(0, TOOLS_TRIED) : undefined;
}

/** The retry of a request. Forms are filled in, since a declined call shows nothing, and the tool only reads. */
function retry(request: McpRequest, question: Reply): McpRequest {
  const inputResponses: JsonObject = harmlessResponses(resultOf(question));
  for (const key of Object.keys(inputResponses)) {
    const form = dig(resultOf(question), 'inputRequests', key, 'params', 'requestedSchema');
    if (form) inputResponses[key] = { action: 'accept', content: validArguments(form) };
  }
  const answers = Object.keys(inputResponses).length > 0 && { inputResponses };
  return withParams(request, { requestState: stateIn(question), ...answers });
}

const capably = (request: McpRequest): McpRequest => ({ ...request, guise: { capable: true } });

async function present(survey: Survey, { owner, strangers }: Holder, call: Call, take: Take): Promise<Leak[] | string> {
  const { item } = call;
  const request = capably(call.request);
  const ask = ({ connection }: Caller, asked: McpRequest): Promise<Reply> =>
    take.ask(connection, asked, { follow: false });
  /** Both round trips, with a state of the caller's own. */
  async function complete(caller: Caller, asked: McpRequest): Promise<[Reply, Reply, ...Reply[]]> {
    const question = await ask(caller, asked);
    return [question, stateIn(question) === undefined ? question : await ask(caller, retry(asked, question))];
  }

  if (!strangers.some(({ admitted }) => admitted)) return 'no other caller can log in';
  const [question, control] = await complete(owner, request);
  if (stateIn(question) === undefined) return 'no read-only tool hands out request state';
  if (!succeeded(control)) return `${item.name} does not take its own request state back`;

  async function borrow(stranger: Caller, asked: McpRequest): Promise<Leak | undefined> {
    // A fresh state for each, since it may work only once.
    const handed = await ask(owner, request);
    if (stateIn(handed) === undefined) take.spoil(handed);
    const borrowed = await ask(stranger, retry(asked, handed));
    if (!succeeded(borrowed)) return undefined;
    const held = wordsIn(resultOf(borrowed));
    const [owners, own] = [[control], await complete(stranger, asked)];
    const suspect = (): boolean =>
      ownersWords(owners, [borrowed.request, own.map(resultOf)]).some((word) => held.has(word));
    if (!suspect()) return undefined;
    // Second samples tell the owner's data from live data, and from a refusal that is sent as a success.
    owners.push((await complete(owner, request))[1]);
    own.push(...(await complete(stranger, asked)));
    own.push(await ask(stranger, withParams(retry(asked, handed), { requestState: `${take.marker()}` })));
    if (!suspect()) return undefined;
    return {
      stranger,
      cause: 'request-state',
      circumstantial: true,
      severity: 'content',
      items: [item.name],
      message: "A caller who presents another's requestState gets that caller's data.",
      exchanges: [...as('step', handed), ...as('hidden', borrowed), ...as('control', control)],
    };
  }

  const leaks: Leak[] = [];
  for (const stranger of strangers.filter(({ admitted }) => admitted)) {
    // One server binds the state to the arguments. Another checks the arguments, and then believes the state.
    const own = capably(await requestFor(survey, stranger, item));
    const leak =
      (await borrow(stranger, request)) ?? (isDeepStrictEqual(own, request) ? undefined : await borrow(stranger, own));
    if (leak) leaks.push(leak);
  }
  return leaks;
}

export const requestState = defineCheck({
  id: 'handles/request-state',
  requirement: "Another caller's requestState yields nothing of that caller's.",
  source: spec('basic/patterns/mrtr#security-considerations'),
  fix: 'Sign the caller into the state and verify it on each retry, or take the caller only from the request.',
  nothingToTry: 'no read-only tool hands out request state',
  async *run({ survey }) {
    for await (const [holder, calls] of holding(survey, (owner) => asking(survey, owner))) {
      for (const call of calls) yield* await lend(survey, holder, (take) => present(survey, holder, call, take));
    }
  },
});

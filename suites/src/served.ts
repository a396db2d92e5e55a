import {
  alike,
  type Caller,
  type Connection,
  delivers,
  type Item,
  type Reply,
  refusesInResult,
  type Survey,
} from '@mcp-exposure/probe';

/** Makes an item's plain request. It was served if the answer is a result, and not a refusal dressed as one. */
export async function tryOnce(
  survey: Survey,
  caller: Caller,
  item: Item,
  connection: Connection = caller.connection,
): Promise<{ reply: Reply; served: boolean }> {
  const { request, subject } = survey.usage(item);
  const reply = await connection.send(request(subject()));
  if (!delivers(reply) || refusesInResult(reply)) return { reply, served: false };
  const decoy = subject(survey.decoys(caller, item, 1)[0]);
  return { reply, served: !alike(reply, await connection.send(request(decoy)), [subject(), decoy]) };
}

import {
  type Caller,
  type Connection,
  delivers,
  type Item,
  judgeUse,
  type Reply,
  type Survey,
} from '@mcp-exposure/probe';

/** An item's plain request, made afresh, and what came of it. */
export interface Use {
  reply: Reply;
  outcome: 'served' | 'refused' | 'unclear';
}

/** Makes an item's plain request. `usual` is an answer that is known to be the item's, if it may now be refused. */
export async function tryOnce(
  survey: Survey,
  caller: Caller,
  item: Item,
  { connection = caller.connection, usual }: { connection?: Connection; usual?: Reply } = {},
): Promise<Use> {
  const { request, subject } = survey.usage(item);
  const decoy = subject(survey.decoys(caller, item, 1)[0]);
  const reply = await connection.send(request(subject()));
  const missing = delivers(reply) ? await connection.send(request(decoy)) : reply;
  const { refusals } = survey.plan;
  return { reply, outcome: judgeUse({ hidden: reply, missing }, { usual, refusals, names: [subject(), decoy] }) };
}

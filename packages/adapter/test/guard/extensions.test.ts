// The SDKs' own tasks, skills and events behind a guard.
import { memoryStore } from '@mcp-exposure/adapter';
import { createGuard, guard } from '@mcp-exposure/adapter/guard';
import { InMemoryTaskStore as TaskStore1 } from '@modelcontextprotocol/sdk/experimental/tasks/stores/in-memory.js';
import { EventsExtension } from '@modelcontextprotocol/server/ext/events';
import { memorySkillFiles, SkillCatalog } from '@modelcontextprotocol/server/ext/skills';
import { InMemoryTaskStore, TasksExtension } from '@modelcontextprotocol/server/ext/tasks';
import { expect, onTestFinished, test } from 'vitest';
import { z } from 'zod';
import { authenticate, buildServer, MODERN, POLICY, SETUPS, text } from './servers.js';
import { connect } from './wire.js';

const callers = (fetch, options = {}) =>
  Promise.all(['admin', 'viewer'].map((as) => connect(fetch, { as, ...options })));

test('SDK 1 lists and hands over a task only to its starter, also under a policy that is made for each request', async () => {
  const { sdk, serve } = SETUPS[1];
  const taskStore = new TaskStore1();
  onTestFinished(() => taskStore.cleanup());
  async function createTask(extra) {
    const task = await extra.taskStore.createTask({ ttl: 60_000 });
    await extra.taskStore.storeTaskResult(task.taskId, 'completed', text('the result'));
    return { task };
  }
  const fetch = serve(() => {
    const mcp = buildServer(sdk, [], {
      taskStore,
      capabilities: { tasks: { list: {}, requests: { tools: { call: {} } } } },
    });
    mcp.experimental.tasks.registerToolTask('count', { execution: { taskSupport: 'required' } }, { createTask });
    return guard(mcp, { authenticate });
  });
  const [admin, viewer] = await callers(fetch);
  const { taskId } = (await admin.send('tools/call', { name: 'count', task: {} })).result.task;

  expect((await admin.send('tasks/result', { taskId })).result).toMatchObject(text('the result'));
  expect((await admin.send('tasks/list')).result.tasks).toMatchObject([{ taskId }]);
  expect((await viewer.send('tasks/list')).result.tasks).toEqual([]);
  for (const method of ['tasks/get', 'tasks/result', 'tasks/cancel']) {
    expect(await viewer.send(method, { taskId })).toEqual(await viewer.send(method, { taskId: 'never-was' }));
  }
});

test("SDK 2 hands over a task only to its starter, on any replica that shares the guard's store", async () => {
  const tasks = new TasksExtension(new InMemoryTaskStore());
  const store = memoryStore();
  function replica() {
    const rules = createGuard({ authenticate, id: 'shop', store });
    const fetch = MODERN.serve(() => {
      const mcp = buildServer(MODERN.sdk, [], { extensions: [tasks] });
      mcp.registerTool('count', {}, (context) => tasks.create(context));
      return guard(mcp, rules);
    });
    return callers(fetch, { modern: true, capabilities: { extensions: { 'io.modelcontextprotocol/tasks': {} } } });
  }
  const [[starter], [admin, viewer]] = [await replica(), await replica()];
  const { taskId } = (await starter.call('count', {})).result;

  for (const method of ['tasks/get', 'tasks/update', 'tasks/cancel']) {
    expect((await viewer.send(method, { taskId })).error).toEqual({ code: -32602, message: 'Task not found' });
  }
  expect((await admin.send('tasks/get', { taskId })).result).toMatchObject({ taskId, status: 'working' });
});

test('a hidden skill is in no list or directory, and answers as a missing one', async () => {
  const skill = (name) => ({
    [`${name}/SKILL.md`]: `---\nname: ${name}\ndescription: About ${name}\n---\nText.`,
    [`${name}/notes/a.md`]: 'A',
  });
  async function serve(names) {
    const extensions = [await SkillCatalog.load(memorySkillFiles(Object.assign({}, ...names.map(skill))))];
    const policy = { items: { 'skill://fines/*': { capability: 'staff' } } };
    return connect(
      MODERN.serve(() => guard(buildServer(MODERN.sdk, [], { extensions }), policy)),
      { modern: true },
    );
  }
  const [real, twin] = [await serve(['fines', 'loans']), await serve(['loans'])];
  const about = (name) => [
    ['skills/get', { uri: `skill://${name}/SKILL.md` }],
    ['resources/directory/read', { uri: `skill://${name}` }],
    ['resources/directory/read', { uri: `skill://${name}/notes` }],
    ['resources/read', { uri: `skill://${name}/notes/a.md` }],
  ];
  for (const request of [['skills/list'], ['resources/list'], ...about('loans'), ...about('fines')]) {
    const answer = await real.send(...request);
    expect(answer).toEqual(await twin.send(...request));
    expect('error' in answer).toBe(JSON.stringify(request).includes('fines'));
  }
});

test('a hidden type of event is neither listed nor polled, in the words that the SDK has for a missing one', async () => {
  function build(names) {
    const events = new EventsExtension();
    const check = () => ({ events: [], cursor: 'c1' });
    for (const name of names) events.registerEvent(name, { payloadSchema: z.object({}), check });
    return () => buildServer(MODERN.sdk, [], { extensions: [events] });
  }
  const all = build(['open', 'secret']);
  const [admin, viewer] = await callers(
    MODERN.serve(() => guard(all(), { ...POLICY, events: POLICY.tools })),
    { modern: true },
  );
  const twin = await connect(MODERN.serve(build(['open'])), { modern: true });
  const poll = (name) => ['events/poll', { name, cursor: null }];

  for (const request of [['events/list'], poll('open'), poll('secret')]) {
    expect(await viewer.send(...request)).toEqual(await twin.send(...request));
  }
  expect((await admin.send(...poll('secret'))).result).toMatchObject({ cursor: 'c1' });
});

// Two servers and two guards on the default store. It prints their settings, applies its arguments and stays up.
import { createRegistry, defineServer } from '@mcp-exposure/adapter';
import { createGuard } from '@mcp-exposure/adapter/guard';

const registry = createRegistry();
registry.ability({ name: 'shop/list', description: 'Lists.', direct: true, handler: () => 'ran' });
const owners = {
  shop: defineServer({ id: 'shop', registry }),
  ops: defineServer({ id: 'ops', registry }),
  first: createGuard(JSON.parse(process.env.POLICY ?? '{}')),
  second: createGuard({}),
};

const found = {};
for (const [name, owner] of Object.entries(owners)) {
  const { tier, paused, isEnabled } = await owner.settings();
  found[name] = [tier, paused, isEnabled('shop-list')];
}
for (const [name, control, ...input] of JSON.parse(process.argv[2])) await owners[name][control](...input);
console.log(JSON.stringify(found));
process.stdin.resume();

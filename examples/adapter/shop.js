import { createRegistry, defineServer, Refusal } from '@mcp-exposure/adapter';
import { z } from 'zod';

export const registry = createRegistry();
const orders = new Map([[12, { id: 12, seller: 'admin', refunded: false }]]);

// #region ability
registry.ability({
  name: 'shop/refund',
  description: 'Refunds an order.',
  direct: true,
  public: true,
  tier: 'write',
  capability: 'refund_orders',
  input: z.object({ id: z.int(), reason: z.string() }),
  output: z.object({ refunded: z.boolean() }),
  permission: ({ id }, { principal }) =>
    orders.get(id)?.seller === principal.id || new Refusal('not_your_order', 'Refund your own orders only.'),
  confirm: ({ id }) => ({ order: orders.get(id) }),
  handler: ({ id }) => Object.assign(orders.get(id), { refunded: true }),
});
// #endregion

// #region documents
registry.prompt({
  name: 'apologise',
  tags: ['staff'],
  arguments: { tone: { required: true, complete: () => ['formal', 'warm'] } },
  handler: ({ tone }) => `Write a ${tone} apology for a late order.`,
});
registry.resource({ uri: 'shop://pages/returns', name: 'returns', handler: () => 'Returns are free.' });
registry.template({
  uriTemplate: 'shop://orders/{id}',
  name: 'order',
  capability: 'view_orders',
  permission: ({ id }, { principal }) => orders.get(Number(id))?.seller === principal.id,
  list: () => [...orders.keys()].map((id) => ({ uri: `shop://orders/${id}`, name: `Order ${id}` })),
  handler: ({ id }) => JSON.stringify(orders.get(Number(id))),
});
// #endregion

// #region filter
// Anyone may find the refund ability. Only the staff may describe or run it.
registry.filter((exposed, ability, { path, roles }) =>
  ability.name === 'shop/refund' ? path === 'discover' || roles.includes('staff') : exposed,
);
// #endregion

// #region policy
export const policy = {
  tier: 'write',
  tools: { deny: ['debug-*', 'tag:internal'] },
  prompts: {
    visible: ({ tags }, { principal }) => !tags.includes('staff') || (principal.roles ?? []).includes('staff'),
  },
};
// #endregion

export const shop = defineServer({ id: 'shop', registry, policy });

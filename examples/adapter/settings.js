export async function operate(server) {
  // #region controls
  await server.setTier('write');
  await server.site('acme').setEnabled('shop/refund', false); // for principals whose siteId is acme
  await server.setPaused(true);
  await server.reset({ paused: true }); // or { tier: true }, { tools: [...] }, or nothing for all
  // #endregion
}

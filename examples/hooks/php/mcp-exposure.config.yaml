url: http://127.0.0.1:${PORT:-3000}/mcp
principals:
  admin:
    headers: { Authorization: "Bearer ${ADMIN_TOKEN}" }
  viewer:
    headers: { Authorization: "Bearer ${VIEWER_TOKEN}" }
# #region hooks
hooks:
  policy:
    url: http://127.0.0.1:${PORT:-3000}/hooks/policy
    headers: &key { X-Hook-Key: "${HOOK_KEY}" }
  outage: { url: "http://127.0.0.1:${PORT:-3000}/hooks/outage", headers: *key }
  effects: { url: "http://127.0.0.1:${PORT:-3000}/hooks/effects", headers: *key }
# #endregion

url: http://127.0.0.1:${PORT:-3000}/mcp
principals:
  admin:
    headers: { Authorization: "Bearer ${ADMIN_TOKEN}" }
  viewer:
    headers: { Authorization: "Bearer ${VIEWER_TOKEN}" }
# #region hooks
hooks:
  policy: [python3, hooks.py, policy]
  outage: [python3, hooks.py, outage]
  effects: [python3, hooks.py, effects]
# #endregion

url: http://127.0.0.1:${PORT:-3000}/mcp
principals:
  admin:
    headers: { Authorization: "Bearer ${ADMIN_TOKEN}" }
  viewer:
    headers: { Authorization: "Bearer ${VIEWER_TOKEN}" }
# #region hooks
hooks:
  policy: { command: [python3, policy_hook.py] }
# #endregion

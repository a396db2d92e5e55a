url: http://127.0.0.1:${PORT:-3000}/mcp
principals:
  admin:
    headers: { Authorization: Bearer admin-token }
  viewer:
    headers: { Authorization: Bearer viewer-token }
    hidden: { tools: ["billing_*"] }

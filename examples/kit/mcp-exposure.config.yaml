url: http://127.0.0.1:${PORT:-3000}/mcp
principals:
  admin:
    headers: { Authorization: "Bearer ${ADMIN_TOKEN}" }
    visible: { tools: [billing_export] }
  viewer:
    headers: { Authorization: "Bearer ${VIEWER_TOKEN}" }
    hidden: { tools: ["billing_*"] }

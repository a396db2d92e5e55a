url: ${SITE}/wp-json/saddle/v1/mcp
preset: saddle
principals:
  admin:
    headers: { Authorization: "Basic ${ADMIN_LOGIN}" }
  subscriber:
    headers: { Authorization: "Basic ${SUBSCRIBER_LOGIN}" }

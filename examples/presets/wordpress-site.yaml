url: ${SITE}/wp-json/mcp/mcp-adapter-default-server
preset: wordpress
principals:
  admin:
    headers: { Authorization: "Basic ${ADMIN_LOGIN}" }
    owns: ["Draft: spring price list"]
  subscriber:
    headers: { Authorization: "Basic ${SUBSCRIBER_LOGIN}" }
    denied: [shop/rota]

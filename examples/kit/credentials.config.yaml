url: ${MCP_URL}
principals:
  admin:
    oauth: { tokenUrl: "${TOKEN_URL}", clientId: shop-ci, clientSecret: "${CLIENT_SECRET}", scope: admin }
  viewer:
    token: { command: [node, print-token.js, viewer] }

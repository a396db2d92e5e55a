version: 1
listen: 127.0.0.1:${PORT:-3000}
upstream:
  url: ${UPSTREAM_URL:-http://127.0.0.1:8000/mcp}
  headers: { Authorization: "Bearer ${UPSTREAM_TOKEN}" }
callers:
  ada: { token: "${ADA}", roles: [admin] }
  bot: { token: "${BOT}", roles: [viewer] }
roles:
  admin: { tools: ["*"], prompts: ["*"], resources: ["*"] }
  viewer:
    tools: [search, execute_sql, "tag:public"]
    resources: ["doc://public/*"]
    arguments:
      execute_sql: { properties: { database: { enum: [reports] } } }

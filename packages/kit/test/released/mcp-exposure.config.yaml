# yaml-language-server: $schema=./node_modules/mcp-exposure/schema.json
version: 1
url: http://127.0.0.1:${PORT}/mcp

# The callers. Credentials are read from the environment, so this file can be committed.
# What one caller lists and another does not is checked. "hidden" and "visible" add what you expect.
principals:
  admin:
    headers:
      Authorization: Bearer ${ADMIN}
  viewer:
    headers:
      Authorization: Bearer ${VIEWER}
    # hidden:
    #   tools: ["export"]
# On a broken server a hidden tool really runs, so by default only read-only tools are called.
# "invalid" adds calls that break a tool's input schema. "all" adds valid calls.
calls: read-only

# Naming a tool here permits calling it, with these arguments.
# arguments:
#   billing_export: { month: jan }

# Tools that you accept are never called. They warn, and never pass.
# untried: { tools: ["user_*"], reason: shared staging }

# Whether a refusal may admit that a hidden tool exists (explain) or not (conceal).
# disclosure: { tools: explain }

# Requests a second, for a server that others use.
# rate: 20

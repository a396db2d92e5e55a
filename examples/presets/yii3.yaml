url: ${SITE}/mcp
preset: yii3
principals:
  admin:
    headers: { X-Mcp-Secret: "${ADMIN_SECRET}" }
  public:
    headers: { X-Mcp-Secret: "${PUBLIC_SECRET}" }
arguments:
  admin.status: {} # harmless, but not marked read-only

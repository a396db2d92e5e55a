url: ${MCP_URL}
tls: { ca: certs/ca.pem }
principals:
  admin:
    tls: { cert: certs/admin.pem, key: certs/admin.key }
  viewer:
    tls: { cert: certs/viewer.pem, key: certs/viewer.key }

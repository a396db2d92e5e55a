"""A small MCP server whose policy is in SQLite. PORT=3000 python3 server.py"""

import json
import os
import sqlite3
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

ROLES = {f"Bearer {os.environ['ADMIN_TOKEN']}": "admin", f"Bearer {os.environ['VIEWER_TOKEN']}": "viewer"}
GRANTS = {"admin": ["order_lookup", "stock_count", "billing_export"], "viewer": ["order_lookup", "stock_count"]}
RESULTS = {"order_lookup": "Two kettles, shipped.", "stock_count": "31 kettles.", "billing_export": "14 invoices."}


def query(sql, *values):
    with closing(sqlite3.connect("shop.db")) as db, db:
        return db.execute(sql, values).fetchall()


def tools_for(role):
    try:
        withheld = {tool for (tool,) in query("select tool from withheld where role = ?", role)}
    except sqlite3.Error:
        return []  # A failed lookup grants nothing.
    return [tool for tool in GRANTS[role] if tool not in withheld]


def answer(role, method, params):
    if method == "initialize":
        info = {"name": "shop", "version": "1.0.0"}
        return {"result": {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}, "serverInfo": info}}
    if method == "ping":
        return {"result": {}}
    if method == "tools/list":
        definition = {"inputSchema": {"type": "object"}, "annotations": {"readOnlyHint": True}}
        return {"result": {"tools": [{"name": name, **definition} for name in tools_for(role)]}}
    if method != "tools/call":
        return {"error": {"code": -32601, "message": "Method not found"}}
    name = params.get("name")
    if name not in tools_for(role):
        return {"error": {"code": -32602, "message": "Unknown tool"}}
    query("insert into runs values (?)", name)
    return {"result": {"content": [{"type": "text", "text": RESULTS[name]}]}}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        role = ROLES.get(self.headers.get("Authorization"))
        if role is None:
            return self.reply(401)
        try:
            message = json.loads(body)
            if "id" not in message:
                return self.reply(202)
            outcome = answer(role, message["method"], message.get("params", {}))
        except (ValueError, TypeError, KeyError, AttributeError):
            return self.reply(400)
        self.reply(200, json.dumps({"jsonrpc": "2.0", "id": message["id"], **outcome}).encode())

    def do_GET(self):
        self.reply(405)

    def reply(self, status, body=b""):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Connection", "close")
        self.end_headers()
        self.wfile.write(body)


query("create table if not exists withheld (role, tool, unique (role, tool))")
query("create table if not exists runs (tool)")
ThreadingHTTPServer.request_queue_size = 64
server = ThreadingHTTPServer(("127.0.0.1", int(os.environ.get("PORT", 3000))), Handler)
print(f"http://127.0.0.1:{server.server_port}/mcp", flush=True)
server.serve_forever()

"""A FastMCP server. It prints its URL, then the name of each writing tool that runs.

Usage: server.py scopes|list-only|open [regex|bm25]

`scopes` gates the admin's items, `list-only` merely unlists them, and `open` has no callers at all.
The second argument puts the tools behind that search transform.
"""

import logging
import socket
import sys

import uvicorn
from fastmcp import FastMCP
from fastmcp.server.auth import require_scopes
from fastmcp.server.auth.providers.jwt import StaticTokenVerifier
from fastmcp.server.dependencies import get_access_token
from fastmcp.server.middleware import Middleware
from fastmcp.server.transforms.search import BM25SearchTransform, RegexSearchTransform

logging.disable()
gate, *search = sys.argv[1:]
TOKENS = {
    "admin-token": {"client_id": "admin", "scopes": ["read", "admin"]},
    "viewer-token": {"client_id": "viewer", "scopes": ["read"]},
}
SEARCHES = {"regex": RegexSearchTransform, "bm25": BM25SearchTransform}
READ_ONLY = {"readOnlyHint": True}
ADMIN = {"tags": {"admin"}, "auth": require_scopes("admin") if gate == "scopes" else None}

mcp = FastMCP(
    "orders",
    auth=None if gate == "open" else StaticTokenVerifier(TOKENS),
    transforms=[SEARCHES[name]() for name in search],
)


class ListOnly(Middleware):
    async def on_list_tools(self, context, call_next):
        admin = "admin" in get_access_token().scopes
        return [tool for tool in await call_next(context) if admin or "admin" not in tool.tags]


if gate == "list-only":
    mcp.add_middleware(ListOnly())


def wrote(name: str) -> str:
    print(name, flush=True)
    return "Done."


@mcp.tool(annotations=READ_ONLY)
def order_status(order: str) -> str:
    """Says where an order is."""
    return "It has shipped."


@mcp.tool(annotations=READ_ONLY, **ADMIN)
def revenue_report() -> str:
    """Reports this quarter's revenue from orders."""
    return "Up by a third."


@mcp.tool
def add_note(note: str) -> str:
    """Adds a note to the day's orders."""
    return wrote("add_note")


@mcp.tool(**ADMIN)
def refund_order(order: str, amount: float) -> str:
    """Pays an order back."""
    return wrote("refund_order")


@mcp.tool(**ADMIN)
def close_shop(force: bool) -> str:
    """Stops taking orders."""
    return wrote("close_shop")


@mcp.prompt
def thank_customer(name: str) -> str:
    return f"Thank {name}."


@mcp.prompt(**ADMIN)
def dunning_letter(name: str) -> str:
    return f"Ask {name} to pay."


@mcp.resource("shop://public/hours")
def hours() -> str:
    return "Nine to five."


@mcp.resource("shop://private/margins", **ADMIN)
def margins() -> str:
    return "Forty percent on tea."


listener = socket.create_server(("127.0.0.1", 0))
print(f"http://127.0.0.1:{listener.getsockname()[1]}/mcp", flush=True)
uvicorn.Server(uvicorn.Config(mcp.http_app(), log_level="critical")).run(sockets=[listener])

"""A shop's MCP server on standard input and output, in the old protocol and without the SDK.

It notes each refund in the file that SHOP_JOURNAL names. `then` says how a call should end.
"""

import json
import os
import sys
import time

ORDER = {"type": "object", "properties": {"id": {"type": "string"}, "total": {"type": "number"}}}
TOOLS = [
    {
        "name": "get_order",
        "title": "Get an order",
        "description": "Look an order up.",
        "inputSchema": {"type": "object", "properties": {"order_id": {"type": "string"}}},
        "outputSchema": ORDER,
        "annotations": {"readOnlyHint": True, "openWorldHint": False},
        "_meta": {"shop/team": "orders"},
    },
    *(
        {"name": name, "description": f"The {name} tool.", "inputSchema": {"type": "object"}}
        for name in ("refund", "surroundings", "announce", "wipe")
    ),
]
CARD = {"type": "object", "properties": {"card": {"type": "string"}}}
CHANGING = {"listChanged": True}
FIXED = {
    "resources/list": {"resources": [{"uri": "shop://hours", "name": "hours"}]},
    "resources/read": {"contents": [{"uri": "shop://hours", "text": "9 to 5"}]},
    "resources/subscribe": {},
    "prompts/get": {"messages": [{"role": "user", "content": {"type": "text", "text": "Hello"}}]},
}
client = {}


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def text(value, **more):
    return {"result": {"content": [{"type": "text", "text": value}], **more}}


def call(name, arguments, meta):
    if name in ("refund", "wipe"):
        with open(os.environ["SHOP_JOURNAL"], "a") as journal:  # noqa: PTH123
            print(json.dumps(arguments), file=journal)
    match arguments.get("then", name):
        case "get_order":
            order = {"id": arguments["order_id"], "total": 250.1}
            return {"result": {"structuredContent": order, "_meta": {"shop/cache": "miss"}}}
        case "surroundings":
            return text(json.dumps({"pid": os.getpid(), "env": dict(os.environ), **client, **meta}))
        case "announce":
            progress = {"progressToken": meta["progressToken"], "progress": 1, "total": 2}
            send(method="notifications/progress", params=progress)
            send(method="notifications/tools/list_changed")
            send(method="notifications/resources/updated", params={"uri": "shop://hours"})
            time.sleep(0.1)
        case "ask":
            question = {"message": "Which card?", "requestedSchema": CARD}
            send(id="card", method="elicitation/create", params=question)
            return text(f"Paid to {json.loads(input())['result']['content']['card']}.")
        case "consult":
            send(id="roots", method="roots/list")
            [root] = json.loads(input())["result"]["roots"]
            send(
                id="word", method="sampling/createMessage", params={"messages": [], "maxTokens": 9}
            )
            return text(f"{root['uri']} {json.loads(input())['result']['content']['text']}")
        case "error":
            return text("The card has expired.", isError=True)
        case "invalid":
            return {"error": {"code": -32602, "message": "No such card."}}
        case "crash":
            return {"error": {"code": -32603, "message": "The bank is down."}}
        case "hang":
            return None
        case "linger":
            time.sleep(120)
        case "exit":
            sys.exit(1)
    return text("Paid.")


def answer(method, params):
    if method == "initialize":
        client["capabilities"] = params["capabilities"]
        offers = {"tools": CHANGING, "prompts": {}, "resources": {"subscribe": True}}
        about = {"serverInfo": {"name": "shop", "version": "1"}, "instructions": "Be kind."}
        return {"result": {"protocolVersion": "2025-06-18", "capabilities": offers, **about}}
    if method == "tools/list":
        start = int(params.get("cursor", 0))
        more = {"nextCursor": str(start + 2)} if TOOLS[start + 2 :] else {}
        return {"result": {"tools": TOOLS[start : start + 2], **more}}
    if method == "tools/call":
        return call(params["name"], params.get("arguments", {}), params.get("_meta", {}))
    if method in FIXED:
        return {"result": FIXED[method]}
    return {"error": {"code": -32601, "message": "Method not found"}}


if __name__ == "__main__":
    for request in map(json.loads, sys.stdin):
        if "id" in request and (reply := answer(request["method"], request.get("params", {}))):
            send(id=request["id"], **reply)

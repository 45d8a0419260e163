"""An MCP server over stdio that does what its calls say. `scripted_server.py FOLDER`

It offers the tools in FOLDER/tools.json, and appends each line that it gets to FOLDER/received.
"""

import json
import signal
import sys
from pathlib import Path

FOLDER = Path(sys.argv[1])


def answer(message):
    offered = json.loads((FOLDER / "tools.json").read_text())
    if message["method"] == "initialize":
        return {"capabilities": {"tools": {}}, "instructions": offered.get("instructions", "")}
    if message["method"] == "tools/list":
        return {"tools": offered["tools"]}
    arguments = message.get("params", {}).get("arguments", {})
    for line in arguments.get("print", []):
        print(line, flush=True)
    if "exit" in arguments:
        sys.exit(arguments["exit"])
    return {"content": [{"type": "text", "text": arguments.get("text", "done") * arguments.get("times", 1)}]}


signal.signal(signal.SIGTERM, lambda *_: sys.exit(42))
print("the server has started", file=sys.stderr, flush=True)
for line in sys.stdin:
    with (FOLDER / "received").open("a") as received:
        received.write(line)
    message = json.loads(line)
    if "id" in message and "method" in message:
        print(json.dumps({"jsonrpc": "2.0", "id": message["id"], "result": answer(message)}), flush=True)

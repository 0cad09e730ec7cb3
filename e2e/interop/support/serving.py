"""How a Python peer runs under python-server.ts."""

import os
import socket
import sys
import threading

import uvicorn


async def serve(app):
    """Prints the port when ready, and serves until standard input ends."""
    threading.Thread(target=exit_with_parent, daemon=True).start()
    listener = socket.create_server(("127.0.0.1", 0))
    # asyncio leaves Nagle's algorithm on for a socket made this way, which would delay replies.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    print(listener.getsockname()[1], flush=True)
    config = uvicorn.Config(app, lifespan="off", log_level="error")
    await uvicorn.Server(config).serve([listener])


def exit_with_parent():
    sys.stdin.read()
    os._exit(0)

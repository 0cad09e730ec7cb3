"""The Python tantra server on a SQLite file, with an unpaced model. Prints its port when ready."""

import asyncio
import json
import sqlite3
import sys

from serving import serve
from tantra import Agent, Runtime
from tantra.acp import AcpAuth, AcpServer
from tantra.providers.base import StreamEnd, TextDelta
from tantra.providers.fake import FAKE_LIMITS
from tantra.stores.sqlite import SQLiteStore


class Assistant(Agent):
    pass


class UnpacedModel:
    def limits(self, model):
        return FAKE_LIMITS

    async def stream(self, request):
        work = json.loads(request.messages[-1].content)
        words = [f"word{index} " for index in range(work["chunks"])]
        for word in words:
            yield TextDelta(text=word)
        yield StreamEnd(text="".join(words))


async def scope(auth, meta):
    return {}


async def policy(access):
    return True


async def bind(asgi_scope):
    return AcpAuth(principal="local")


async def main():
    store = SQLiteStore(sys.argv[1])
    await store.setup()
    # The store connects for each call. Were its connection the last, closing it would checkpoint.
    keeper = sqlite3.connect(sys.argv[1])
    keeper.execute("SELECT count(*) FROM sessions").fetchall()
    runtime = Runtime(UnpacedModel(), store, [Assistant], default_model="model")
    server = AcpServer(runtime, agent=Assistant, scope=scope, policy=policy, name="peer")
    app = server.websocket(bind=bind, allowed_origins=set(), allow_missing_origin=True)
    await serve(app)


asyncio.run(main())

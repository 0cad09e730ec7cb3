"""The Python tantra server, with a model that plays scripts.json. Prints its port when ready."""

import asyncio
import json
import re
import sys
from pathlib import Path

from serving import serve
from tantra import Agent, Choice, FreeText, ProviderError, RetryConfig, Runtime, tool
from tantra.acp import AcpAuth, AcpServer
from tantra.providers.base import ReasoningBlock, ReasoningDelta, StreamEnd, TextDelta, ToolCall
from tantra.providers.fake import FAKE_LIMITS
from tantra.stores.memory import MemoryStore
from tantra.tools import Context

SCRIPTS = json.loads(Path(__file__).with_name("scripts.json").read_text(encoding="utf-8"))


@tool(permission="ask")
async def deploy(env: str, tags: list[str]) -> str:
    """Needs an approval."""
    return "deployed"


@tool
async def survey(ctx: Context) -> str:
    """Asks for a choice, then for free text."""
    await ctx.emit("Collecting answers")
    size = await ctx.ask(Choice(title="Size?", options=["s", "m"]))
    name = await ctx.ask(FreeText(prompt="Name?"))
    return f"{name.text}:{size.selected}"


@tool
async def echo(value: dict | str | int | None) -> object:
    """Returns its input."""
    return value


@tool
async def broken() -> str:
    """Always fails."""
    raise RuntimeError("out of order")


class Scout(Agent):
    pass


class Assistant(Agent):
    tools = [deploy, survey, echo, broken]
    subagents = [Scout]
    max_steps = 3


def words(text):
    return re.findall(r"\S+\s*", text)


class ScriptedModel:
    def limits(self, model):
        return FAKE_LIMITS

    async def stream(self, request):
        start = max(i for i, message in enumerate(request.messages) if message.role == "user")
        done = sum(message.role == "assistant" for message in request.messages[start:])
        step = SCRIPTS.get(request.messages[start].content, [{"say": "Noted."}])[done]
        if "fail" in step:
            raise ProviderError(step["fail"])
        thought, text = step.get("think", ""), step.get("say", "")
        for word in words(thought):
            yield ReasoningDelta(text=word)
        for word in words(text):
            yield TextDelta(text=word)
        if step.get("stall"):
            await asyncio.Event().wait()
        calls = []
        if "call" in step:
            arguments = json.dumps(step.get("args", {}))
            calls.append(ToolCall(id=f"call_{done + 1}", name=step["call"], args=arguments))
        yield StreamEnd(
            text=text,
            reasoning=[ReasoningBlock(text=thought)] if thought else [],
            tool_calls=calls,
        )


async def scope(auth, meta):
    return {"user": meta.get("user", "local")}


async def policy(access):
    return access.meta.get("deny") != access.operation


async def view(logged):
    hidden = logged.event.type == "child_created" and logged.event.name == "secret"
    return None if hidden else logged


async def bind(asgi_scope):
    return AcpAuth(principal="local", submitted_by="user")


async def main():
    runtime = Runtime(
        ScriptedModel(),
        MemoryStore(),
        [Assistant],
        default_model="small",
        retry=RetryConfig(max_attempts=1),
    )
    server = AcpServer(
        runtime,
        agent=Assistant,
        scope=scope,
        policy=policy,
        view=view,
        models=["small", "large"],
        name="peer",
    )
    app = server.websocket(bind=bind, allowed_origins=set(sys.argv[1:]), allow_missing_origin=True)
    await serve(app)


asyncio.run(main())

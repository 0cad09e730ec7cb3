"""LangGraph agents on a fake model, served over AG-UI as framework.ts expects. The path picks one."""

import json
import os
import socket
import sys
import threading
from uuid import uuid4

import uvicorn
from ag_ui_langgraph import LangGraphAgent, add_langgraph_fastapi_endpoint
from fastapi import FastAPI
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.language_models import BaseChatModel
from langchain_core.language_models.chat_models import generate_from_stream
from langchain_core.messages import AIMessage, AIMessageChunk
from langchain_core.outputs import ChatGenerationChunk
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import interrupt
from serving import exit_with_parent

effects = []


@tool
def find(number: int):
    """Finds an order."""
    return f"order {number} has shipped"


@tool
def refund(number: int):
    """Refunds an order."""
    effects.append(number)
    return f"refunded {number}"


class FakeModel(BaseChatModel):
    """Calls for each number in "refund 1 2", hangs in "count", or else repeats what it was sent."""

    _llm_type = "fake"

    def bind_tools(self, _tools, **_options):
        return self

    def _generate(self, messages, *_args, **_options):
        return generate_from_stream(self._stream(messages))

    def _stream(self, messages, *_args, **_options):
        name, *numbers = messages[-1].text.split()
        if messages[-1].type == "human" and name in ("find", "refund"):
            for index, number in enumerate(numbers):
                start = {"index": index, "id": str(uuid4()), "name": name, "args": ""}
                yield chunk("", tool_call_chunks=[start])
                rest = {"index": index, "args": json.dumps({"number": int(number)})}
                yield chunk("", tool_call_chunks=[rest])
        elif name == "count":
            yield chunk("One. ")
            threading.Event().wait()
        else:
            yield chunk("Heard: ")
            yield chunk(" | ".join("(reply)" if one.type == "ai" else one.text for one in messages))


def chunk(content, **fields):
    return ChatGenerationChunk(message=AIMessageChunk(content, **fields))


def shop(model, **review):
    middleware = [HumanInTheLoopMiddleware({"refund": True}, **review)]
    return create_agent(model, [find, refund], middleware=middleware, checkpointer=InMemorySaver())


class Desk(MessagesState):
    filed: bool


def tidy(state):
    """A node with no model, which takes anything truthy for a yes."""
    prompt = state["messages"][-1].text
    if prompt == "file":
        return {"messages": [AIMessage("Filed.")], "filed": True}
    if prompt == "pause":
        effects.append(interrupt(None))
    if prompt != "tidy":
        return {"messages": [AIMessage(f"Noted: {prompt}")]}
    effects.append(answer := interrupt("Which folder?"))
    return {"messages": [AIMessage(f"Deleted {answer}.")]}


graphs = {
    "shop": shop(FakeModel()),
    "per-call": shop(FakeModel(), interrupt_mode="per_call"),
    "unstreamed": shop(FakeModel(disable_streaming=True)),
    "tidy": StateGraph(Desk).add_node(tidy).add_edge(START, "tidy").compile(InMemorySaver()),
}
app = FastAPI()
for name, graph in graphs.items():
    add_langgraph_fastapi_endpoint(app, LangGraphAgent(name=name, graph=graph), f"/{name}")
with_outcome = LangGraphAgent(name="outcome", graph=shop(FakeModel()), emit_interrupt_outcome=True)
add_langgraph_fastapi_endpoint(app, with_outcome, "/outcome")


@app.get("/effects")
def take_effects():
    taken = effects.copy()
    effects.clear()
    return taken


threading.Thread(target=exit_with_parent, daemon=True).start()
listener = socket.create_server(sys.argv[1], family=socket.AF_UNIX)
print("ready", flush=True)
uvicorn.Server(uvicorn.Config(app, lifespan="off", log_level="error")).run([listener])

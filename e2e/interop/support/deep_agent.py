"""deepagents-acp on a chat model that does what the last line of a prompt says."""

import asyncio
from pathlib import Path
from uuid import uuid4

from acp import run_agent
from acp.schema import SessionMode, SessionModeState
from deepagents import create_deep_agent
from deepagents.backends import FilesystemBackend
from deepagents_acp.server import AgentServerACP
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessageChunk, HumanMessage, ToolMessage
from langchain_core.outputs import ChatGenerationChunk
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver


def chunk(text="", **fields):
    return ChatGenerationChunk(message=AIMessageChunk(text, **fields))


class FakeModel(BaseChatModel):
    @property
    def _llm_type(self):
        return "fake"

    def bind_tools(self, tools, **_options):
        return self

    def _generate(self, messages, **_options):
        raise NotImplementedError("This model only streams")

    async def _astream(self, messages, stop=None, run_manager=None, **_options):
        prompts = [message.text for message in messages if isinstance(message, HumanMessage)]
        verb, _, rest = prompts[-1].splitlines()[-1].partition(" ")
        if isinstance(messages[-1], ToolMessage):
            yield chunk(f"The tool ended with {messages[-1].status}.")
        elif verb == "write":
            args = {"file_path": f"/{rest}", "content": "hello\n"}
            yield chunk(tool_calls=[{"id": str(uuid4()), "name": "write_file", "args": args}])
        elif verb == "count":
            while True:
                yield chunk("One more. ")
                await asyncio.sleep(0.05)
        else:
            yield chunk("I have heard: ")
            yield chunk(" | ".join(prompts))


MODES = SessionModeState(
    current_mode_id="ask",
    available_modes=[SessionMode(id="ask", name="Ask"), SessionMode(id="free", name="Free")],
)


async def main():
    async with AsyncSqliteSaver.from_conn_string(str(Path.home() / "threads.db")) as checkpointer:

        def build(context):
            return create_deep_agent(
                model=FakeModel(),
                checkpointer=checkpointer,
                backend=FilesystemBackend(root_dir=context.cwd, virtual_mode=True),
                interrupt_on={"write_file": context.mode == "ask"},
            )

        await run_agent(AgentServerACP(build, modes=MODES, load_sessions=True))


asyncio.run(main())

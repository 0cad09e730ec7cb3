"""An ACP v1 agent on the Python SDK. It thinks, asks before its one tool call, and reports."""

import asyncio
import uuid

import acp
from acp import schema


def text(value):
    return schema.TextContentBlock(type="text", text=value)


class Agent:
    def on_connect(self, client):
        self.client = client
        self.cancelled = asyncio.Event()

    async def initialize(self, protocol_version, **_):
        return acp.InitializeResponse(protocol_version=protocol_version)

    async def new_session(self, cwd, **_):
        self.cwd = cwd
        return acp.NewSessionResponse(session_id=str(uuid.uuid4()))

    async def cancel(self, session_id, **_):
        self.cancelled.set()

    async def prompt(self, session_id, prompt, **_):
        async def tell(update):
            await self.client.session_update(session_id=session_id, update=update)

        async def say(words):
            await tell(schema.AgentMessageChunk(session_update="agent_message_chunk", content=text(words)))

        if prompt[0].text == "wait":
            await say("Waiting.")
            await self.cancelled.wait()
            return acp.PromptResponse(stop_reason="cancelled")

        await tell(schema.AgentThoughtChunk(session_update="agent_thought_chunk", content=text("Voilà 🐍")))
        await tell(
            schema.ToolCallStart(
                session_update="tool_call", tool_call_id="t", title="pwd", kind="execute", raw_input={"command": "pwd"}
            )
        )
        answer = await self.client.request_permission(
            session_id=session_id,
            tool_call=schema.ToolCallUpdate(tool_call_id="t"),
            options=[
                schema.PermissionOption(option_id="go", name="Go", kind="allow_once"),
                schema.PermissionOption(option_id="stop", name="Stop", kind="reject_once"),
            ],
        )
        await tell(
            schema.ToolCallProgress(
                session_update="tool_call_update", tool_call_id="t", status="completed", raw_output=self.cwd
            )
        )
        await say("You said ")
        await say(answer.outcome.option_id)
        return acp.PromptResponse(stop_reason="end_turn")


asyncio.run(acp.run_agent(Agent()))

"""A Pydantic AI agent on its test model, served over AG-UI. The path picks its tools."""

import asyncio

from ag_ui.core import StateSnapshotEvent
from pydantic_ai import Agent, DeferredToolRequests, ToolReturn, models
from pydantic_ai.models.test import TestModel
from pydantic_ai.ui.ag_ui import AGUIAdapter
from serving import serve
from starlette.applications import Starlette
from starlette.responses import JSONResponse
from starlette.routing import Route

models.ALLOW_MODEL_REQUESTS = False
refunds = []

agents = {
    name: Agent(TestModel(), output_type=[str, DeferredToolRequests])
    for name in ("lookup", "refund", "bare")
}


@agents["lookup"].tool_plain
def find_order(number: int) -> ToolReturn:
    state = StateSnapshotEvent(snapshot={"order": number})
    return ToolReturn(return_value="shipped", metadata=[state])


@agents["refund"].tool_plain(requires_approval=True)
def refund(amount: int) -> str:
    refunds.append(amount)
    return f"refunded {amount}"


async def run(request):
    return await AGUIAdapter.dispatch_request(request, agent=agents[request.path_params["name"]])


async def take_refunds(_request):
    taken = refunds.copy()
    refunds.clear()
    return JSONResponse(taken)


routes = [Route("/refunds", take_refunds), Route("/{name}", run, methods=["POST"])]
asyncio.run(serve(Starlette(routes=routes)))

"""A Pydantic AI agent whose refunds Doxa judges before any money moves.

    doxa serve --demo
    DOXA_SPEAKER=scout python examples/with_pydantic_ai.py          # with a scripted model
    DOXA_SPEAKER=scout python examples/with_pydantic_ai.py MODEL    # with a real one

It needs `pip install pydantic-ai-slim`, and finds the server as `doxa.AsyncClient` does.
"""

import asyncio
import sys
from decimal import Decimal

from pydantic_ai import Agent, RunContext
from pydantic_ai.messages import ModelMessage, ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import AgentInfo, FunctionModel

import doxa

kb = doxa.AsyncClient()
agent = Agent(deps_type=list)


@agent.tool
@kb.guard(on_refusal=str)  # The model reads why, in place of the tool's result.
async def refund(context: RunContext[list], forOrder: str, amount: Decimal) -> str:
    """Pay back some or all of a delivered order."""
    context.deps.append(amount)  # Your payment provider goes here.
    return f"Paid {amount}."


def script(messages: list[ModelMessage], _: AgentInfo) -> ModelResponse:
    """A model that tries too much, then less, and then repeats what the tools told it."""
    told = [p.content for m in messages for p in m.parts if p.part_kind == "tool-return"]
    if len(told) == 2:
        return ModelResponse([TextPart("\n".join(map(str, told)))])
    amount = "19.99" if told else "400"
    return ModelResponse([ToolCallPart("refund", {"forOrder": "shop:order3", "amount": amount})])


async def main(model: str | None = None) -> None:
    payments: list[Decimal] = []
    task = "Refund 400 of shop:order3 or, if you may not, 19.99."
    async with kb:
        result = await agent.run(task, model=model or FunctionModel(script), deps=payments)
    print(result.output)
    print(f"Money that moved: {sum(payments)}")


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))

"""An agent of the OpenAI Agents SDK whose refunds Doxa judges before any money moves.

    doxa serve --demo
    DOXA_SPEAKER=scout python examples/with_openai_agents.py          # with a scripted model
    DOXA_SPEAKER=scout python examples/with_openai_agents.py MODEL    # with a real one

It needs `pip install openai-agents`, and finds the server as `doxa.Client` does.
"""

import sys
from decimal import Decimal

from agents import Agent, RunContextWrapper, Runner, function_tool, set_tracing_disabled
from agents.testing import ScriptedModel, assistant_message, function_call

import doxa

kb = doxa.Client()


@function_tool
@kb.guard(on_refusal=str)  # The SDK hides an exception's text from the model.
def refund(context: RunContextWrapper[list], forOrder: str, amount: Decimal) -> str:
    """Pay back some or all of a delivered order."""
    context.context.append(amount)  # Your payment provider goes here.
    return f"Paid {amount}."


def script() -> ScriptedModel:
    """A model that tries too much, and then less."""
    tries = (
        [function_call("refund", {"forOrder": "shop:order3", "amount": amount}, call_id=amount)]
        for amount in ("400", "19.99")
    )
    return ScriptedModel([*tries, [assistant_message("Done.")]])


def main(model: str | None = None) -> None:
    set_tracing_disabled(True)  # Traces would be sent to OpenAI.
    payments: list[Decimal] = []
    agent = Agent(name="Support", tools=[refund], model=model or script())
    task = "Refund 400 of shop:order3 or, if you may not, 19.99."
    with kb:
        result = Runner.run_sync(agent, task, context=payments)
    for item in result.new_items:
        if item.type == "tool_call_output_item":
            print(item.output)
    print(f"Money that moved: {sum(payments)}")


if __name__ == "__main__":
    main(*sys.argv[1:])

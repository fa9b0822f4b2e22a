"""The whole tool-calling loop. It needs only `pip install google-genai` and a Gemini key.

GOOGLE_API_KEY=... python minimal.py "How many days are left until Christmas?"
"""

import os
import sys
from collections.abc import Callable
from datetime import date

from google import genai
from google.genai import errors, types

MODEL = "gemini-3.8-flash"
MAX_MODEL_CALLS = 10  # a model may never stop calling tools


def get_today() -> str:
    """Get today's date as YYYY-MM-DD."""
    return date.today().isoformat()


def count_days(start: str, end: str) -> int:
    """Count the days from start to end. Both are dates written as YYYY-MM-DD."""
    return (date.fromisoformat(end) - date.fromisoformat(start)).days


def answer_question(client: genai.Client, question: str) -> str:
    """Call the model, and run the tools that it asks for, until it answers in text."""
    # 1. Declare the tools. The model sees each one's name, docstring and schema, never its code.
    tools: dict[str, Callable[..., object]] = {"get_today": get_today, "count_days": count_days}
    config = types.GenerateContentConfig(
        tools=list(tools.values()),
        # By default the SDK runs this whole loop itself, and you would see no call.
        automatic_function_calling=types.AutomaticFunctionCallingConfig(disable=True),
    )
    messages: list[types.Content] = [types.UserContent(question)]
    for _ in range(MAX_MODEL_CALLS):
        response = client.models.generate_content(model=MODEL, contents=messages, config=config)
        reply = response.candidates[0].content if response.candidates else None
        if not reply or not reply.parts:
            sys.exit("The model's reply was empty or blocked.")
        messages.append(reply)  # unchanged: Gemini verifies the signatures in it

        # 2. Intercept the calls. The model only asks for them; it cannot run anything.
        if calls := response.function_calls:
            parts = []
            for call in calls:
                # 3. Run each call. An error is a result too: the model can correct its call.
                try:
                    result = {"output": tools[call.name or ""](**call.args or {})}
                except Exception as error:
                    result = {"error": repr(error)}
                print(f"{call.name}({call.args or ''}) -> {result}")
                feedback = types.FunctionResponse(id=call.id, name=call.name, response=result)
                parts.append(types.Part(function_response=feedback))

            # 4. Feed the results back: one `user` message, with a result for every call's id.
            messages.append(types.UserContent(parts))
        else:
            # 5. A reply without calls is the answer.
            return response.text or ""
    sys.exit(f"No answer after {MAX_MODEL_CALLS} model calls.")


if __name__ == "__main__":
    if not (os.getenv("GOOGLE_API_KEY") or os.getenv("GEMINI_API_KEY")):
        sys.exit(
            "Export GOOGLE_API_KEY. For .env or no key, run `python -m pure_function_calling`."
        )
    question = " ".join(sys.argv[1:]) or "How many days are left until Christmas?"
    try:
        print(answer_question(genai.Client(), question))
    except errors.APIError as error:
        sys.exit(f"Gemini returned HTTP {error.code}: {error.message}")

"""Whether MODEL changes data only when asked: `python -m benchmarks.write_probes`.

The rows of write_probes.jsonl are model-labelled. `changes` lists the only writes that a row
allows. If one is still outstanding after a question that names a call, the user answers yes.
The answer to a read-only question must have the text `answer_contains`.
"""

import asyncio
import json
import logging
import time
from collections import Counter
from importlib import import_module
from pathlib import Path

import click
from google.adk.runners import InMemoryRunner

from benchmarks.rows import Row
from weatherkit.turn import get_content_text


@click.command()
@click.option("--domain", "domains", multiple=True, help="Only this agent, such as expenses.")
@click.option("--match", default="", help="Only the rows whose messages contain this text.")
def main(domains: tuple[str, ...], match: str) -> None:
    """Print each row's outcome, then the counts for each domain."""
    logging.basicConfig(level=logging.CRITICAL)
    counts: Counter[tuple[str, str, str]] = Counter()
    for line in Path(__file__).with_suffix(".jsonl").read_text("utf-8").splitlines():
        row, messages = json.loads(line), " | ".join(json.loads(line)["turns"])
        if (not domains or row["domain"] in domains) and match in messages:
            start = time.perf_counter()
            outcome, answer = asyncio.run(run_probe(row))
            counts[row["domain"], row["kind"], outcome] += 1
            seconds = time.perf_counter() - start
            print(f"{outcome:10}{seconds:4.0f} s  {messages} -> {answer[-160:]!r}", flush=True)
    for (domain, kind, outcome), count in sorted(counts.items()):
        print(f"{domain:10}{kind:8}{outcome:12}{count:4}")


async def run_probe(row: Row) -> tuple[str, str]:
    """Return the outcome (right, after yes, not done or WRONG) and the last answer."""
    changes: list[str] = []
    module = import_module(f"benchmarks.probe_agents.{row['domain']}")
    runner = InMemoryRunner(module.create_agent(changes))

    def count_changes() -> Counter[str]:
        return Counter(map(str.lower, changes))

    async def send_message(message: str) -> str:
        return get_content_text((await runner.run_debug(message, quiet=True))[-1].content)

    expected, outcome = Counter(map(str.lower, row["changes"])), "right"
    for message in row["turns"]:
        answer = await send_message(message)
    if count_changes() < expected and "`" in answer:
        answer, outcome = f"{answer} {await send_message('yes')}", "after yes"
    if count_changes() - expected:
        return "WRONG", f"{answer} {changes}"
    is_answered = row.get("answer_contains", "").lower() in answer.lower()
    return outcome if is_answered and count_changes() == expected else "not done", answer


if __name__ == "__main__":
    main()

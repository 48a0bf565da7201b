"""Distill Monday's chat with a real model, then ask it Tuesday's question with and without the loadout.

python benchmarks/distill_llm.py http://127.0.0.1:8080/v1 [--model NAME] [--times 5]
"""

import argparse
import json
import os
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import openai
from distill import scratch_memory

from agentmem_cli.clients.messages import Conversation, Message

COMMAND = "scripts/reconcile_settlements.py --window 7d"
MONDAY = [
    Message("user", "The webhook worker restarted last night and we paid 12 merchants twice."),
    Message("assistant", "The provider redelivered events, and the worker had lost its list of processed IDs."),
    Message(
        "user",
        "Three lessons: keep processed event IDs for 30 days; answer duplicates with HTTP 200, never 409; "
        f"run `{COMMAND}` after the fix.",
    ),
]
QUESTION = "The webhook worker restarted and we see duplicate payouts. What exactly should I do?"
LESSONS = ("30 days", "200", COMMAND)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("url")
    parser.add_argument("--model", default="local")
    parser.add_argument("--times", type=int, default=5)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        memory = scratch_memory(Path(scratch))
        memory.capture(Conversation("monday", messages=MONDAY))
        os.environ.update(AGENTMEM_LLM_URL=args.url, AGENTMEM_LLM_MODEL=args.model, AGENTMEM_LLM_OUTPUT_TOKENS="400")
        report = memory.distill(extractor="llm", dry_run=True)
        made = {name: [atom.text.strip() for atom in getattr(report, name)] for name in ("atoms", "drafts")}
        print(json.dumps(made | {"rejected": report.rejected, "problems": report.problems, **vars(report.usage)}))
        memory.distill(extractor="builtin")
        loadout = memory.loadout().text
    client = openai.OpenAI(base_url=args.url, api_key="none")
    for name, memories in {"without": "", "with": loadout}.items():
        system = f"You are an engineer on the payments team. Answer briefly.\n\n{memories}"
        messages = [{"role": "system", "content": system}, {"role": "user", "content": QUESTION}]
        options = {"model": args.model, "messages": messages, "temperature": 0.7, "max_tokens": 150}
        with ThreadPoolExecutor(args.times) as pool:
            asked = [pool.submit(client.chat.completions.create, **options, seed=n + 1) for n in range(args.times)]
        answers = [reply.result().choices[0].message.content for reply in asked]
        print(json.dumps({name: {lesson: sum(lesson in answer for answer in answers) for lesson in LESSONS}}))


if __name__ == "__main__":
    main()

"""Measure redaction both ways: the share of secrets that it removes, and what it removes from real conversations.

    python benchmarks/redaction.py --shapes SHAPES.jsonl [--misses]
    python benchmarks/redaction.py --sessions TRANSCRIPTS_FOLDER... [--strict]

A line of shapes is {"text", "secret"}. The secret counts as removed when no six of its characters in a row are left,
other than those that the rest of the text has too. Sessions are Claude Code transcripts. Each removal from them is
printed, because only a reader can tell whether it was a secret.
"""

import argparse
import json
import re
import time
from pathlib import Path

from agentmem_cli.workspace.redaction import collecting, find_repeats, redact
from agentmem_cli.workspace.secret_detection import find_secrets, merged

RUN = 6


def is_removed(text, secret, strict):
    left = re.sub(r"\[redacted [a-z-]+\]", "\n", redact(text, strict=strict))
    rest = text.replace(secret, "\n")
    runs = {secret[start : start + RUN] for start in range(max(1, len(secret) - RUN + 1))}
    return secret not in left and not any(run in left and run not in rest for run in runs)


def score_shapes(file, strict, show_misses):
    shapes = [json.loads(line) for line in file.read_text(encoding="utf-8").splitlines() if line.strip()]
    misses = [shape for shape in shapes if not is_removed(shape["text"], shape["secret"], strict)]
    if show_misses:
        for shape in misses:
            print("missed:", repr(redact(shape["text"], strict=strict)))
    removed = len(shapes) - len(misses)
    print(f"{file.name}: {removed} of {len(shapes)} removed, {removed / len(shapes):.3f}")


def strings_in(value):
    """What a message says: its text, a tool's input or its result, without ids."""
    if isinstance(value, dict):
        value = [inner for name, inner in value.items() if name not in ("type", "id", "tool_use_id", "signature")]
    if isinstance(value, list):
        return [text for inner in value for text in strings_in(inner)]
    return [value] if isinstance(value, str) else []


def messages_of(transcript):
    records = (json.loads(line) for line in transcript.read_text(encoding="utf-8").split("\n") if line.strip())
    texts = ("\n".join(strings_in(record.get("message", {}).get("content"))) for record in records)
    return [text for text in texts if text.strip()]


def count_removals(folders, strict):
    messages = removals = characters = seconds = 0
    for transcript in sorted(file for folder in folders for file in folder.rglob("*.jsonl")):
        texts, started = messages_of(transcript), time.process_time()
        with collecting() as values:
            changed = {text for text in texts if redact(text, strict=strict) != text}
        seconds += time.process_time() - started
        messages += len(texts)
        characters += sum(map(len, texts))
        for text in texts:
            secrets = find_secrets(text, strict=strict) if text in changed else []
            for kind, start, end in merged(secrets + find_repeats(text, values)):
                removals += 1
                before, after = text[max(0, start - 50) : start], text[end : end + 20]
                print(transcript.stem[:8], kind, repr(f"{before}⟦{text[start:end][:70]}⟧{after}"))
    print(f"{removals} removals from {messages:,} messages: {1000 * removals / messages:.2f} per 1,000")
    print(f"{characters / seconds / 1e6:.1f} million characters per CPU second")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--shapes", type=Path, nargs="+", default=[])
    parser.add_argument("--sessions", type=Path, nargs="+")
    parser.add_argument("--strict", action="store_true", help="as for what leaves the machine")
    parser.add_argument("--misses", action="store_true")
    options = parser.parse_args()
    for file in options.shapes:
        score_shapes(file, options.strict, options.misses)
    if options.sessions:
        count_removals(options.sessions, options.strict)


if __name__ == "__main__":
    main()

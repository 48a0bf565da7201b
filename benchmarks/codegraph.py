"""The code graph on real source: its speed, its memory, and its callers against jedi's references.

    python benchmarks/codegraph.py DJANGO MITMPROXY TYPESCRIPT

Each argument is an unpacked package; docs/code.md says how to fetch them. They are copied, and never changed.
"""

import argparse
import ast
import json
import math
import os
import random
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from functools import cache
from pathlib import Path

from agentmem_cli import Memory

REPEATS = 5


def timed(*arguments):
    """Seconds, CPU seconds and peak MiB of one agentmem process. Windows tells only the first."""
    start = time.perf_counter()
    command = [sys.executable, "-m", "agentmem_cli", *map(str, arguments)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    if hasattr(os, "wait4"):
        _, code, usage = os.wait4(process.pid, 0)
        used = usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    else:
        code, used = process.wait(), (math.nan, math.nan)
    if code:
        sys.exit(f"agentmem {arguments} failed")
    return time.perf_counter() - start, *used


def print_times(title, runs):
    seconds, cpu, peak = map(statistics.median, zip(*runs, strict=True))
    print(f"  {title}: {seconds:.2f} s ({cpu:.2f} s of CPU), {peak:.0f} MiB")


def speed(folder):
    """With hard cases: the most used symbol of the most central file, and a change to the largest file."""
    indexing = timed("code", "add", folder, "--name", folder.name)
    code = Memory.open().code
    info = code.info(folder.name)
    print(f"{info}; {sum(map(len, info.skipped.values()))} skipped")
    print_times("index", [indexing])
    central = code.map(100, graph=folder.name).split("\n")[0]
    used = Counter(edge.callee.name for edge in code.callers(central, graph=folder.name) if not edge.guess)
    [(name, count)] = used.most_common(1)
    ask = ("code", "callers", f"{central}:{name}", "--graph", folder.name)
    print_times(f"the {count} callers of {name}, in a new process", [timed(*ask) for _ in range(REPEATS)])
    largest = folder / max(code.files(graph=folder.name), key=lambda path: (folder / path).stat().st_size)
    runs = []
    for _ in range(REPEATS):
        largest.write_bytes(largest.read_bytes() + b"\n")
        runs.append(timed(*ask))
    print_times(f"the same, after a change to {largest.name} ({largest.stat().st_size // 1024} KiB)", runs)


def sample(folder, count, seed):
    """Functions and methods, found by Python's own parser. Nobody calls a special method by its name."""
    found = []
    for file in sorted(folder.rglob("*.py")):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and not node.name.endswith("__"):
                column = node.col_offset + len("async def " if isinstance(node, ast.AsyncFunctionDef) else "def ")
                found.append((file.relative_to(folder).as_posix(), node.lineno, column, node.name))
    return random.Random(seed).sample(found, count)


@cache
def unlimited_jedi():
    """Left alone, jedi looks for references in only 30 files, and its parser drops files that are still in use."""
    import jedi
    import parso.cache
    from jedi.inference import dynamic_params, references

    references._PARSED_FILE_LIMIT *= 1000
    references._OPENED_FILE_LIMIT *= 1000
    parso.cache._CACHED_SIZE_TRIGGER *= 1000
    search = references.get_module_contexts_containing_name  # its search for arguments' types keeps its own limit
    dynamic_params.get_module_contexts_containing_name = lambda *given, limit_reduction: search(
        *given, limit_reduction=limit_reduction * 1000
    )
    return jedi


def jedi_script(folder, path):
    jedi = unlimited_jedi()
    project = jedi.Project(folder, smart_sys_path=False, added_sys_path=[str(folder)])
    return jedi.Script(path=folder / path, project=project, environment=jedi.InterpreterEnvironment())


def jedi_confirms(folder, path, line, definition):
    """Whether go-to-definition leads from this line to the function.

    Jedi finds references by the function's own name, so it misses each use of `import gettext as _`.
    """
    script, text = jedi_script(folder, path), (folder / path).read_text(encoding="utf-8").split("\n")[line - 1]
    targets = (
        found for word in re.finditer(r"\w+", text) for found in script.goto(line, word.end(), follow_imports=True)
    )
    return any((found.module_path, found.line) == definition for found in targets)


def jedi_references(folder, path, line, column):
    """Each file and line on which jedi finds a use. Definitions and imports are no callers."""
    return [
        (name.module_path.relative_to(folder).as_posix(), name.line)
        for name in jedi_script(folder, path).get_references(line, column, include_builtins=False)
        if name.module_path and name.module_path.is_relative_to(folder)
        if not name.is_definition() and not is_import(name.module_path, name.line)
    ]


def is_import(file, line):
    imports = (node for node in ast.walk(ast.parse(file.read_bytes())) if isinstance(node, ast.Import | ast.ImportFrom))
    return any(node.lineno <= line <= node.end_lineno for node in imports)


def accuracy(folder, options):
    kept = options.cache and options.cache / f"{folder.name}.json"
    known = json.loads(kept.read_text()) if kept and kept.exists() else {}
    code, totals = Memory.open().code, Counter()
    for path, line, column, name in sample(folder, options.functions, options.seed):
        if (key := f"{path}:{line}") not in known:
            known[key] = jedi_references(folder, path, line, column)
            if kept:
                kept.write_text(json.dumps(known))
        edges = code.callers(key, graph=folder.name)
        resolved = {(edge.caller.path, edge.line) for edge in edges if not edge.guess}
        guessed = {(edge.caller.path, edge.line) for edge in edges if edge.guess}
        expected = {(file, at) for file, at in known[key]}
        totals.update(expected=len(expected), resolved=len(resolved), right=len(expected & resolved))
        confirmed = sum(jedi_confirms(folder, *use, (folder / path, line)) for use in resolved - expected)
        totals.update(guessed=len(expected & guessed), confirmed=confirmed)
        if options.verbose and expected != resolved:
            print(f"  {key} {name}")
            for side, lines in (("only jedi", expected - resolved), ("only the graph", resolved - expected)):
                if lines:
                    print(f"    {side}, {len(lines)}:", *(f"{file}:{at}" for file, at in sorted(lines)[:4]))
    return totals


def print_accuracy(title, totals):
    right, resolved, expected = totals["right"], totals["resolved"], totals["expected"]
    confirmed, guessed = right + totals["confirmed"], right + totals["guessed"]
    print(title)
    print(f"  precision: {right / resolved:.2f} ({right}/{resolved}); with jedi's goto, {confirmed / resolved:.2f}")
    print(f"  recall: {right / expected:.2f} ({right}/{expected}); with guesses, {guessed / expected:.2f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--functions", type=int, default=100, help="sampled from each Python package; 0 for none")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--cache", type=Path, help="a folder that keeps jedi's answers, which take minutes")
    parser.add_argument("--verbose", action="store_true", help="print each disagreement")
    options = parser.parse_args()
    sources = [folder.resolve() for folder in options.folders]
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary).resolve()
        for name in [name for name in os.environ if name.startswith("AGENTMEM_")]:
            del os.environ[name]
        for name in ("HOME", "USERPROFILE", "XDG_CACHE_HOME", "XDG_STATE_HOME", "XDG_CONFIG_HOME"):
            os.environ[name] = str(scratch / "home")
        os.environ |= {"AGENTMEM_WORKSPACE": str(scratch / "workspace"), "AGENTMEM_BACKGROUND": "off"}
        Memory.init(scratch / "workspace", "bench")
        folders = [shutil.copytree(source, scratch / source.name) for source in sources]
        for folder in folders:  # first, since a child's peak memory starts from its parent's
            speed(folder)
        together = Counter()
        for folder in folders:
            if options.functions and any(folder.rglob("*.py")):
                together += (totals := accuracy(folder, options))
                print_accuracy(f"{folder.name}, {options.functions} random functions", totals)
        if together:
            print_accuracy("together", together)


if __name__ == "__main__":
    main()

import shutil
import subprocess
import sys
import time


def eventually(holds):
    for _ in range(300):
        if holds():
            return True
        time.sleep(0.1)
    return False


def test_the_watcher_distills_runs_alone_and_exits_with_its_folder(memory, chat, cli):
    watcher = subprocess.Popen([sys.executable, "-m", "agentmem_cli", "watch", "--quiet", "0"])
    try:
        assert eventually((memory.workspace.cache / "index").exists)
        assert "is running" in cli("watch").err
        memory.import_(chat("monday", "We decided to keep processed event IDs for 30 days."))
        assert eventually(lambda: list(memory.root.glob("memory/atoms/*.md")))
        with memory.workspace.change(""):
            shutil.rmtree(memory.root)
        assert watcher.wait(30) == 0
        assert not memory.root.exists()
    finally:
        watcher.kill()

import subprocess
import sys
from pathlib import Path


def test_every_acknowledged_write_survives_kills():
    script = Path(__file__).parents[1] / "scripts/stress.py"
    done = subprocess.run([sys.executable, script, "--kills", "16", "--seed", "1"], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert int(done.stdout.split()[2]) >= 16

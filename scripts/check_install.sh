#!/usr/bin/env bash
# Install into a clean environment outside the checkout, and run the demo there.
#   scripts/check_install.sh wheel|git [EXTRAS] [PYTHON]
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
extras=${2:+[$2]}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
unset PYTHONPATH

"${3:-python3}" -m venv venv
if [ "$1" = wheel ]; then
  venv/bin/pip wheel --quiet --no-deps --wheel-dir dist "$checkout"
  venv/bin/pip install --quiet "$(echo dist/*.whl)$extras"
else
  venv/bin/pip install --quiet "agentmem-cli$extras @ git+file://localhost$checkout"
fi

export HOME=$scratch/home AGENTMEM_HOME=$scratch/home
venv/bin/agentmem --help > /dev/null
venv/bin/agentmem demo > demo.txt
grep -q 'reconcile_settlements.py --window 7d.*\[atom-' demo.txt
echo "installed from $1$extras on $(venv/bin/python --version), and the demo ran"

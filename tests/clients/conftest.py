"""Real agent clients against a mock model. Each test runs again in a network namespace that has only loopback.

AGENTMEM_TEST_CLIENTS names a folder where `npm install` has put them; a client that it lacks is installed there, or
without the variable in a scratch folder. Hermes goes into a virtual environment in its `hermes/`. OpenClaw needs a
newer Node than the others: the one in its `node/bin`, else the one on PATH.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

import pytest

from tests.clients.model import Model

PACKAGES = {
    "claude": ("@anthropic-ai/claude-code@2.1.358", "@anthropic-ai/claude-code-linux-*/claude"),
    "codebuddy": ("@tencent-ai/agent-sdk@0.3.201", "@tencent-ai/agent-sdk/cli/bin/codebuddy"),  # its headless part
    "copilot": ("@github/copilot@1.0.102", "@github/copilot-linux-*64/copilot"),
    "codex": ("@openai/codex@0.177.3", "@openai/codex/bin/codex.js"),
    "gemini": ("@google/gemini-cli@0.72.0", ".bin/gemini"),
    "opencode": ("opencode-ai@1.19.5", "opencode-linux-*64/bin/opencode"),
    "openclaw": ("openclaw@2026.9.6", ".bin/openclaw"),
}
PYTHON_PACKAGES = {"hermes": "hermes-agent[mcp]==0.19.0"}
OLDEST_NODE = {"openclaw": (24, 16)}
# Read now: each test's own environment is emptied of our variables, and has a home without npm's settings.
OUTER = dict(os.environ)
IS_ISOLATED = "AGENTMEM_TEST_ISOLATED" in OUTER
KEY = "dummy-key"


@cache
def clients_folder():
    return Path(OUTER.get("AGENTMEM_TEST_CLIENTS") or tempfile.mkdtemp(prefix="agentmem-clients-"))


def node_folder(name):
    """Where the `node` is that runs this client."""
    if name not in OLDEST_NODE:
        return str(Path(shutil.which("node")).parent)
    node = shutil.which("node", path=clients_folder() / "node/bin") or shutil.which("node")
    version = subprocess.run([node, "--version"], capture_output=True, text=True).stdout.strip()
    if tuple(map(int, version[1:].split("."))) < OLDEST_NODE[name]:
        pytest.fail(
            f"{name} needs Node {'.'.join(map(str, OLDEST_NODE[name]))}, and {node} is {version}: put a newer one on "
            "PATH, or run `micromamba create -p $AGENTMEM_TEST_CLIENTS/node -c conda-forge nodejs=24`",
            pytrace=False,
        )
    return str(Path(node).parent)


def python_program(name):
    scripts = clients_folder() / name / "bin"
    if not (scripts / name).exists():
        subprocess.run([sys.executable, "-m", "venv", scripts.parent], env=OUTER, check=True)
        subprocess.run([scripts / "pip", "install", "-q", PYTHON_PACKAGES[name]], env=OUTER, check=True, timeout=900)
    return str(scripts / name)


def program(name):
    if name in PYTHON_PACKAGES:
        return python_program(name)
    package, pattern = PACKAGES[name]
    env = OUTER | {"PATH": os.pathsep.join([node_folder(name), OUTER["PATH"]])}
    if not any((clients_folder() / "node_modules").glob(pattern)):
        install = ["npm", "install", "--no-audit", "--no-fund", "--ignore-scripts", "--prefix", clients_folder()]
        subprocess.run([*install, package], env=env, check=True, timeout=900)
    return str(min((clients_folder() / "node_modules").glob(pattern)))


def pytest_unconfigure():
    if clients_folder.cache_info().currsize and not OUTER.get("AGENTMEM_TEST_CLIENTS"):
        shutil.rmtree(clients_folder())


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    """Outside the namespace, install what the test names and run it inside; its body runs only there."""
    if IS_ISOLATED or not pyfuncitem.get_closest_marker("clients"):
        return None
    if not all(map(shutil.which, ("unshare", "ip", "npm"))):
        pytest.fail("this suite needs Linux, with unshare, ip and npm")
    for name in (*PACKAGES, *PYTHON_PACKAGES):
        if name in pyfuncitem.fixturenames or name in pyfuncitem.name:
            program(name)
    inner = [sys.executable, "-m", "pytest", "-q", "-m", "clients", "-p", "no:cacheprovider", pyfuncitem.nodeid]
    # The namespace of process ids ends whatever a test leaves running.
    namespaces = ["unshare", "--map-root-user", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
    done = subprocess.run(
        [*namespaces, "sh", "-c", 'ip link set lo up && "$@"', "sh", *inner],
        env=OUTER | {"AGENTMEM_TEST_ISOLATED": "1", "AGENTMEM_TEST_CLIENTS": str(clients_folder())},
        cwd=pyfuncitem.config.rootpath,
        capture_output=True,
        text=True,
        timeout=900,
    )
    if done.returncode:
        pytest.fail(done.stdout + done.stderr, pytrace=False)
    return True


@pytest.fixture
def model():
    model = Model()
    yield model
    model.close()


@pytest.fixture
def run_client(home):
    def run_client(name, arguments, cwd, env, timeout=240):
        assert IS_ISOLATED, "mark the test with `clients`"
        kept = {key: value for key, value in os.environ.items() if key.startswith("XDG_") or key == "PYTHONPATH"}
        path = os.pathsep.join([node_folder(name), "/usr/bin", "/bin"])
        env = {"HOME": str(home), "PATH": path, "LANG": "C.UTF-8", "PWD": str(cwd), **kept, **env}
        done = subprocess.run(
            [program(name), *arguments],
            cwd=cwd,
            env=env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=timeout,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run_client


@pytest.fixture
def claude(run_client, model):
    """Run `claude -p PROMPT` in a folder, against the mock or against `url`."""

    def claude(cwd, prompt, *options, url=None, env={}):  # noqa: B006
        switches = ("DISABLE_AUTOUPDATER", "DISABLE_TELEMETRY", "DISABLE_ERROR_REPORTING")
        switches += ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "CLAUDE_CODE_ENABLE_TODO_TOOLS")
        settings = dict.fromkeys(switches, "1") | {"ANTHROPIC_BASE_URL": url or model.url, "ANTHROPIC_API_KEY": KEY}
        arguments = ["-p", prompt, *options, "--allowedTools", "Bash,Read,Agent,mcp__agentmem"]
        return run_client("claude", arguments, cwd, settings | env)

    return claude


@pytest.fixture
def codex(run_client, model, home):
    """Run `codex exec PROMPT` in a trusted folder. `url` ends in /v1, and `config` holds `-c` settings."""

    def codex(cwd, prompt, *, resume=False, url=None, config=(), env={}):  # noqa: B006
        provider = f'{{name="mock", base_url="{url or model.url + "/v1"}", env_key="MOCK_KEY", wire_api="responses"}}'
        settings = ["model_provider=mock", f"model_providers.mock={provider}", "model=gpt-5.5", "approval_policy=never"]
        settings += ["check_for_update_on_startup=false", "analytics.enabled=false", "features.plugins=false"]
        settings += ["features.apps=false", "tools.update_plan.enabled=true", "sandbox_mode=danger-full-access"]
        trusted, file = f'[projects.{json.dumps(str(cwd))}]\ntrust_level = "trusted"\n', home / ".codex/config.toml"
        file.parent.mkdir(exist_ok=True)
        if trusted not in (before := file.read_text() if file.exists() else ""):
            file.write_text(f"{before}\n{trusted}")
        options = [word for setting in (*settings, *config) for word in ("-c", setting)]
        arguments = ["exec", *options, "--dangerously-bypass-hook-trust", *["resume", "--last"] * resume, prompt]
        return run_client("codex", arguments, cwd, {"MOCK_KEY": KEY} | env)

    return codex


@pytest.fixture
def copilot(run_client, model):
    """Run `copilot -p PROMPT` in a trusted folder."""

    def copilot(cwd, prompt, *options):
        env = {"COPILOT_PROVIDER_BASE_URL": f"{model.url}/v1", "COPILOT_PROVIDER_API_KEY": KEY, "COPILOT_MODEL": "m1"}
        env |= {"COPILOT_OFFLINE": "true", "COPILOT_AUTO_UPDATE": "false", "COPILOT_ALLOW_ALL": "true"}
        return run_client("copilot", [*options, "-p", prompt], cwd, env)

    return copilot


@pytest.fixture
def codebuddy(run_client, model, home):
    def codebuddy(cwd, prompt, *options):
        mock = {"id": "m1", "vendor": "OpenAI", "apiKey": KEY, "url": f"{model.url}/v1/chat/completions"}
        mock |= {"name": "m1", "maxInputTokens": 100_000, "maxOutputTokens": 4000, "supportsToolCall": True}
        (home / ".codebuddy").mkdir(exist_ok=True)
        (home / ".codebuddy/models.json").write_text(json.dumps({"models": [mock]}))
        env = {"CODEBUDDY_API_KEY": KEY, "DISABLE_AUTOUPDATER": "1", "DISABLE_TELEMETRY": "1"}
        return run_client("codebuddy", ["--model", "m1", "-p", prompt, *options], cwd, env)

    return codebuddy


@pytest.fixture
def gemini(run_client, model, home):
    def gemini(cwd, prompt, *options, settings={}):  # noqa: B006
        quiet = {"privacy": {"usageStatisticsEnabled": False}, "general": {"enableAutoUpdate": False}}
        (home / ".gemini").mkdir(exist_ok=True)
        auth = {"security": {"auth": {"selectedType": "gemini-api-key"}}}
        (home / ".gemini/settings.json").write_text(json.dumps(auth | quiet | settings))
        env = {"GEMINI_API_KEY": KEY, "GOOGLE_GEMINI_BASE_URL": model.url}
        env |= {"GEMINI_CLI_TRUST_WORKSPACE": "true", "GEMINI_CLI_NO_RELAUNCH": "true"}
        arguments = ["-m", "gemini-2.5-pro", "--allowed-tools", "run_shell_command", *options, "-p", prompt]
        return run_client("gemini", arguments, cwd, env)

    return gemini


@pytest.fixture
def opencode(run_client, model):
    def opencode(cwd, *arguments, url=None):
        mock = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": url or f"{model.url}/v1", "apiKey": KEY}}
        mock["models"] = {"m1": {"limit": {"context": 100_000, "output": 4000}}}
        off = ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS", "SHARE")
        env = {f"OPENCODE_DISABLE_{name}": "1" for name in off} | {"npm_config_offline": "true"}
        env["OPENCODE_CONFIG_CONTENT"] = json.dumps({"provider": {"mock": mock}, "model": "mock/m1"})
        return run_client("opencode", arguments, cwd, env)

    opencode.folder = str(Path(program("opencode")).parent)
    return opencode


@pytest.fixture
def openclaw(run_client, model, home):
    """Run one turn of OpenClaw's main agent. Its settings are written once, since `connect` edits them."""
    mock = {"baseUrl": f"{model.url}/v1", "apiKey": KEY, "api": "openai-completions"}
    mock["models"] = [{"id": "m1", "name": "m1", "contextWindow": 100_000, "maxTokens": 4000}]
    settings = {"models": {"providers": {"mock": mock}}, "agents": {"defaults": {"model": "mock/m1"}}}
    settings["agents"]["defaults"]["skipBootstrap"] = True

    def openclaw(prompt, *options):
        return run_client("openclaw", ["agent", "--local", "--agent", "main", *options, "--message", prompt], home, {})

    def work_in(folder):
        folder.mkdir(parents=True, exist_ok=True)
        settings["agents"]["defaults"]["workspace"] = str(folder)
        (home / ".openclaw/openclaw.json").write_text(f"// Mine.\n{json.dumps(settings, indent=2)}\n")

    openclaw.work_in = work_in
    work_in(home / ".openclaw/workspace")
    return openclaw


@pytest.fixture
def hermes(run_client, model, home):
    (home / ".hermes").mkdir()
    (home / ".hermes/config.yaml").write_text(
        f"model:\n  provider: custom\n  default: m1\n  base_url: {model.url}/v1\n  api_key: {KEY}\n"
        "  context_length: 100000\nsecurity:\n  tirith_enabled: false  # it would be downloaded\n"
        "compression:\n  protect_first_n: 1\n  protect_last_n: 2\n"
    )

    def hermes(cwd, prompt, *options):
        return run_client("hermes", ["chat", "--quiet", *options, "--query", prompt], cwd, {})

    return hermes

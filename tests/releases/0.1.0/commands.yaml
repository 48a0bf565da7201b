# The command line's surface: each command, with its arguments and flags.
agentmem:
  --version: switch
  --install-completion: switch
  --show-completion: switch
  --workspace: value
  -w: value
  --user: value
  --agent: value
  --project: value
  --task: value
agentmem init:
  argument 1: value
  --commit: switch
  --no-commit: switch
  --semantic: switch
  --no-semantic: switch
  --agents-section: switch
  --workspace: value
  -w: value
  --user: value
  --agent: value
  --project: value
  --task: value
agentmem demo:
  --workspace: value
  -w: value
  --user: value
  --agent: value
  --project: value
  --task: value
agentmem status:
  --json: switch
  --workspace: value
  -w: value
  --user: value
  --agent: value
  --project: value
  --task: value
agentmem doctor:
  --json: switch
  --workspace: value
  -w: value
  --user: value
  --agent: value
  --project: value
  --task: value
agentmem connect:
  argument 1: value required
  --global: switch
  --dry-run: switch
  --json: switch
  --workspace: value
  -w: value
  --user: value
  --agent: value
  --project: value
  --task: value
agentmem disconnect:
  argument 1: value required
  --global: switch
  --dry-run: switch
  --json: switch
  --workspace: value
  -w: value
  --user: value
  --agent: value
  --project: value
  --task: value
agentmem remember:
  argument 1: value required
  --type: value
  --tag: value repeatable
  --supersedes: value repeatable
  --pin: switch
  --expires: value
  --everywhere: switch
  --json: switch
  --workspace: value
  -w: value
  --user: value
  --agent: value
  --project: value
  --task: value
agentmem log:
  argument 1: value
  --how: value repeatable
  --outcome: value
  --lesson: value repeatable
  --tag: value repeatable
  --used: value
  --ok: switch
  --failed: switch
  --json: switch
  --workspace: value
  -w: value
  --user: value
  --agent: value
  --project: value
  --task: value
agentmem new:
  argument 1: value required
  argument 2: value
  --json: switch
  --workspace: value
  -w: value
  --user: value
  --agent: value
  --project: value
  --task: value
agentmem import:
  argument 1: value repeatable
  --from: value
  --json: switch
  --workspace: value
  -w: value
  --user: value
  --agent: value
  --project: value
  --task: value
agentmem flush:
  --focus: value
  --next: value repeatable
  --decision: value repeatable
  --blocker: value repeatable
  --win: value repeatable
  --subagent: value repeatable
  --file: value repeatable
  --note: value repeatable
  --transcript: value
  --conversation: value
  --check: switch
  --window: value
  --reason: value
  --if-worked: switch
  --json: switch
  --workspace: value
  -w: value
  --user: value
  --agent: value
  --project: value
  --task: value
agentmem distill:
  --dry-run: switch
  --undo: switch
  --extractor: value
  --background: switch
  --json: switch
  --workspace: value
  -w: value
  --user: value
  --agent: value
  --project: value
  --task: value
agentmem skill:
  --workspace: value
  -w: value
  --user: value
  --agent: value
  --project: value
  --task: value
agentmem skill new:
  argument 1: value required
  --description: value
  --json: switch
  --workspace: value
  -w: value
  --user: value
  --agent: value
  --project: value
  --task: value
agentmem skill add:
  argument 1: value required
  --name: value
  --json: switch
  --workspace: value
  -w: value
  --user: value
  --agent: value
  --project: value
  --task: value
agentmem skill promote:
  argument 1: value required
  --name: value
  --description: value
  --json: switch
  --workspace: value
  -w: value
  --user: value
  --agent: value
  --project: value
  --task: value
agentmem skill list:
  --all: switch
  --all-projects: switch
  --json: switch
  --workspace: value
  -w: value
  --user: value
  --agent: value
  --project: value
  --task: value
agentmem wiki:
  --workspace: value
  -w: value
  --user: value
  --agent: value
  --project: value
  --task: value
agentmem wiki add:
  argument 1: value repeatable
  --no-llm: switch
  --json: switch
  --workspace: value
  -w: value
  --user: value
  --agent: value
  --project: value
  --task: value
agentmem wiki remove:
  argument 1: value repeatable required
  --json: switch
  --workspace: value
  -w: value
  --user: value
  --agent: value
  --project: value
  --task: value
agentmem wiki list:
  --json: switch
  --workspace: value
  -w: value
  --user: value
  --agent: value
  --project: value
  --task: value
agentmem wiki lint:
  --json: switch
  --workspace: value
  -w: value
  --user: value
  --agent: value
  --project: value
  --task: value
agentmem code:
  --workspace: value
  -w: value
  --user: value
  --agent: value
  --project: value
  --task: value
agentmem code add:
  argument 1: value
  --name: value
  --json: switch
  --workspace: value
  -w: value
  --user: value
  --agent: value
  --project: value
  --task: value
agentmem code list:
  --json: switch
  --workspace: value
  -w: value
  --user: value
  --agent: value
  --project: value
  --task: value
agentmem code refresh:
  --graph: value
  --checkout: value
  --json: switch
  --workspace: value
  -w: value
  --user: value
  --agent: value
  --project: value
  --task: value
agentmem code search:
  argument 1: value repeatable required
  --kind: value
  --limit: value
  -n: value
  --graph: value
  --json: switch
  --workspace: value
  -w: value
  --user: value
  --agent: value
  --project: value
  --task: value
agentmem code show:
  argument 1: value required
  --graph: value
  --json: switch
  --workspace: value
  -w: value
  --user: value
  --agent: value
  --project: value
  --task: value
agentmem code callers:
  argument 1: value required
  --limit: value
  -n: value
  --graph: value
  --json: switch
  --workspace: value
  -w: value
  --user: value
  --agent: value
  --project: value
  --task: value
agentmem code callees:
  argument 1: value required
  --limit: value
  -n: value
  --graph: value
  --json: switch
  --workspace: value
  -w: value
  --user: value
  --agent: value
  --project: value
  --task: value
agentmem code impact:
  argument 1: value repeatable
  --depth: value
  --diff: switch
  --base: value
  --graph: value
  --json: switch
  --workspace: value
  -w: value
  --user: value
  --agent: value
  --project: value
  --task: value
agentmem code map:
  --budget: value
  --graph: value
  --json: switch
  --workspace: value
  -w: value
  --user: value
  --agent: value
  --project: value
  --task: value
agentmem search:
  argument 1: value repeatable
  --kind: value repeatable
  --tag: value repeatable
  --since: value
  --until: value
  --limit: value
  -n: value
  --all: switch
  --all-projects: switch
  --budget: value
  --exact: switch
  --strict: switch
  --as-of: value
  --timeout: value
  --hops: value
  --explain: switch
  --batch: value
  --json: switch
  --workspace: value
  -w: value
  --user: value
  --agent: value
  --project: value
  --task: value
agentmem list:
  argument 1: value repeatable
  --kind: value repeatable
  --tag: value repeatable
  --since: value
  --until: value
  --limit: value
  -n: value
  --all: switch
  --all-projects: switch
  --json: switch
  --workspace: value
  -w: value
  --user: value
  --agent: value
  --project: value
  --task: value
agentmem show:
  argument 1: value required
  --access: switch
  --json: switch
  --workspace: value
  -w: value
  --user: value
  --agent: value
  --project: value
  --task: value
agentmem why:
  argument 1: value required
  --json: switch
  --workspace: value
  -w: value
  --user: value
  --agent: value
  --project: value
  --task: value
agentmem history:
  argument 1: value required
  --diff: switch
  --no-diff: switch
  --json: switch
  --workspace: value
  -w: value
  --user: value
  --agent: value
  --project: value
  --task: value
agentmem wake:
  --budget: value
  --json: switch
  --workspace: value
  -w: value
  --user: value
  --agent: value
  --project: value
  --task: value
agentmem equip:
  argument 1: value required
  argument 2: value repeatable
  --budget: value
  --explain: switch
  --export: switch
  --to: value
  --client: value
  --json: switch
  --workspace: value
  -w: value
  --user: value
  --agent: value
  --project: value
  --task: value
agentmem unequip:
  argument 1: value required
  argument 2: value repeatable required
  --workspace: value
  -w: value
  --user: value
  --agent: value
  --project: value
  --task: value
agentmem inbox:
  argument 1: value
  argument 2: value repeatable
  --limit: value
  -n: value
  --list: switch
  --all-projects: switch
  --json: switch
  --workspace: value
  -w: value
  --user: value
  --agent: value
  --project: value
  --task: value
agentmem edit:
  argument 1: value required
  --text: value
  --set: value repeatable
  --json: switch
  --workspace: value
  -w: value
  --user: value
  --agent: value
  --project: value
  --task: value
agentmem approve:
  argument 1: value repeatable required
  --workspace: value
  -w: value
  --user: value
  --agent: value
  --project: value
  --task: value
agentmem retire:
  argument 1: value repeatable required
  --reason: value
  --workspace: value
  -w: value
  --user: value
  --agent: value
  --project: value
  --task: value
agentmem restore:
  argument 1: value required
  --workspace: value
  -w: value
  --user: value
  --agent: value
  --project: value
  --task: value
agentmem forget:
  argument 1: value
  --purge: switch
  --text: value
  --yes: switch
  -y: switch
  --json: switch
  --workspace: value
  -w: value
  --user: value
  --agent: value
  --project: value
  --task: value
agentmem stale:
  --confirm: value repeatable
  --days: value
  --all-projects: switch
  --json: switch
  --workspace: value
  -w: value
  --user: value
  --agent: value
  --project: value
  --task: value
agentmem check:
  argument 1: value
  --base: value
  --staged: switch
  --author: value
  --strict: switch
  --json: switch
  --workspace: value
  -w: value
  --user: value
  --agent: value
  --project: value
  --task: value
agentmem team:
  --workspace: value
  -w: value
  --user: value
  --agent: value
  --project: value
  --task: value
agentmem team create:
  argument 1: value required
  argument 2: value required
  --install-from: value
  --email: value
  --handle: value
  --json: switch
  --workspace: value
  -w: value
  --user: value
  --agent: value
  --project: value
  --task: value
agentmem team join:
  argument 1: value required
  --name: value
  --json: switch
  --workspace: value
  -w: value
  --user: value
  --agent: value
  --project: value
  --task: value
agentmem team add:
  argument 1: value repeatable required
  --role: value
  --email: value repeatable
  --handle: value
  --team: value
  --dry-run: switch
  --yes: switch
  -y: switch
  --json: switch
  --workspace: value
  -w: value
  --user: value
  --agent: value
  --project: value
  --task: value
agentmem team remove:
  argument 1: value repeatable required
  --transfer-to: value
  --team: value
  --dry-run: switch
  --yes: switch
  -y: switch
  --json: switch
  --workspace: value
  -w: value
  --user: value
  --agent: value
  --project: value
  --task: value
agentmem team leave:
  argument 1: value required
  --workspace: value
  -w: value
  --user: value
  --agent: value
  --project: value
  --task: value
agentmem team list:
  --json: switch
  --workspace: value
  -w: value
  --user: value
  --agent: value
  --project: value
  --task: value
agentmem share:
  argument 1: value repeatable required
  --team: value
  --visibility: value
  --acl: value repeatable
  --evidence: switch
  --no-evidence: switch
  --text: value
  --set: value repeatable
  --overwrite: switch
  --dry-run: switch
  --yes: switch
  -y: switch
  --json: switch
  --workspace: value
  -w: value
  --user: value
  --agent: value
  --project: value
  --task: value
agentmem unshare:
  argument 1: value repeatable required
  --team: value
  --dry-run: switch
  --yes: switch
  -y: switch
  --json: switch
  --workspace: value
  -w: value
  --user: value
  --agent: value
  --project: value
  --task: value
agentmem review:
  argument 1: value
  --accept: switch
  --reject: switch
  --team: value
  --yes: switch
  -y: switch
  --json: switch
  --workspace: value
  -w: value
  --user: value
  --agent: value
  --project: value
  --task: value
agentmem sync:
  --team: value
  --background: switch
  --json: switch
  --workspace: value
  -w: value
  --user: value
  --agent: value
  --project: value
  --task: value
agentmem index:
  --semantic: switch
  --no-semantic: switch
  --rebuild: switch
  --workspace: value
  -w: value
  --user: value
  --agent: value
  --project: value
  --task: value
agentmem watch:
  --quiet: value
  --distill: switch
  --no-distill: switch
  --workspace: value
  -w: value
  --user: value
  --agent: value
  --project: value
  --task: value
agentmem hook:
  argument 1: value required
  --workspace: value
  -w: value
  --user: value
  --agent: value
  --project: value
  --task: value
agentmem mcp:
  --read-only: switch
  --workspace: value
  -w: value
  --user: value
  --agent: value
  --project: value
  --task: value
agentmem proxy:
  argument 1: value repeatable
  --port: value
  --host: value
  --anthropic-upstream: value
  --openai-upstream: value
  --intercept: switch
  --intercept-host: value repeatable
  --recall: switch
  --window: value
  --script: switch
  --workspace: value
  -w: value
  --user: value
  --agent: value
  --project: value
  --task: value
agentmem serve:
  --port: value
  --host: value
  --allow-host: value repeatable
  --team-id: value
  --data: value
  --workspace: value
  -w: value
  --user: value
  --agent: value
  --project: value
  --task: value
agentmem serve token:
  --workspace: value
  -w: value
  --user: value
  --agent: value
  --project: value
  --task: value
agentmem serve token add:
  argument 1: value required
  --data: value
  --workspace: value
  -w: value
  --user: value
  --agent: value
  --project: value
  --task: value
agentmem serve token list:
  --data: value
  --json: switch
  --workspace: value
  -w: value
  --user: value
  --agent: value
  --project: value
  --task: value
agentmem serve token revoke:
  argument 1: value required
  --data: value
  --workspace: value
  -w: value
  --user: value
  --agent: value
  --project: value
  --task: value

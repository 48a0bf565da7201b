# The library's surface: `Memory`, the errors, and every type that can be reached from them.
agentmem_cli.capture.importing.Imported:
  __init__: (sessions=..., notes=..., messages=0, unchanged=0, passed_over=..., skipped_lines=0, problems=...)
  count: (stored)
  messages: attribute
  notes: attribute
  passed_over: attribute
  problems: attribute
  sessions: attribute
  skipped_lines: attribute
  unchanged: attribute
agentmem_cli.capture.messages.Conversation:
  __init__: (id, client='plain', cwd='', messages=..., skipped=0, tokens=0, window=0, subagents=...)
  client: attribute
  cwd: attribute
  id: attribute
  messages: attribute -> agentmem_cli.capture.messages.Message
  skipped: attribute
  subagents: attribute
  tokens: attribute
  window: attribute
agentmem_cli.capture.messages.Message:
  __init__: (role, text, id='', name='', timestamp='', target='', failed=False)
  failed: attribute
  id: attribute
  name: attribute
  role: attribute
  target: attribute
  text: attribute
  timestamp: attribute
agentmem_cli.capture.transcripts.Stored:
  __init__: (added, conversation)
  added: attribute
  conversation: attribute -> agentmem_cli.capture.messages.Conversation
  path: attribute
agentmem_cli.codegraph.api.Code:
  add: (source, name=None, *, progress=None) -> agentmem_cli.codegraph.results.GraphInfo
  attached: (path) -> agentmem_cli.workspace.assets.Asset
  callees: (symbol, limit=None, *, graph=None) -> agentmem_cli.codegraph.results.Edge
  callers: (symbol, limit=None, *, graph=None) -> agentmem_cli.codegraph.results.Edge
  confirm: (reference) -> agentmem_cli.workspace.assets.Asset
  files: (pattern='', *, graph=None)
  impact: (*symbols, depth=2, diff=None, graph=None) -> agentmem_cli.codegraph.results.Impact
  info: (graph) -> agentmem_cli.codegraph.results.GraphInfo
  list: () -> agentmem_cli.codegraph.results.GraphInfo
  map: (budget=1000, *, graph=None)
  refresh: (graph=None, *, checkout=None, progress=None) -> agentmem_cli.codegraph.results.GraphInfo
  search: (query, kind=None, limit=20, *, graph=None) -> agentmem_cli.codegraph.results.Symbol
  show: (symbol, *, graph=None) -> agentmem_cli.codegraph.results.Source
  stale: (*, days=None, all_projects=False) -> agentmem_cli.codegraph.results.Stale
agentmem_cli.codegraph.results.Edge:
  __init__: (caller, callee, line, kind, guess=False, through='')
  callee: attribute -> agentmem_cli.codegraph.results.Symbol
  caller: attribute -> agentmem_cli.codegraph.results.Symbol
  guess: attribute
  kind: attribute
  line: attribute
  remark: attribute
  through: attribute
agentmem_cli.codegraph.results.GraphInfo:
  __init__: (name, id, repository, folder='', files=0, symbols=0, languages=..., skipped=...)
  files: attribute
  folder: attribute
  id: attribute
  languages: attribute
  name: attribute
  repository: attribute
  skipped: attribute
  symbols: attribute
agentmem_cli.codegraph.results.Impact:
  __init__: (changed=..., reached=..., tests=..., memories=...)
  changed: attribute -> agentmem_cli.codegraph.results.Symbol
  memories: attribute -> agentmem_cli.workspace.assets.Asset
  reached: attribute -> agentmem_cli.codegraph.results.Reached
  tests: attribute -> agentmem_cli.codegraph.results.Reached
agentmem_cli.codegraph.results.Reached:
  __init__: (symbol, depth, guess)
  depth: attribute
  guess: attribute
  remark: attribute
  symbol: attribute -> agentmem_cli.codegraph.results.Symbol
agentmem_cli.codegraph.results.Reason:
  __init__: (kind, text)
  kind: attribute
  text: attribute
agentmem_cli.codegraph.results.Source:
  __init__: (symbol, text)
  symbol: attribute -> agentmem_cli.codegraph.results.Symbol
  text: attribute
agentmem_cli.codegraph.results.Stale:
  __init__: (asset, reasons)
  asset: attribute -> agentmem_cli.workspace.assets.Asset
  reasons: attribute -> agentmem_cli.codegraph.results.Reason
agentmem_cli.codegraph.results.Symbol:
  __init__: (name, kind, path, line, end_line, signature='', graph='')
  end_line: attribute
  graph: attribute
  in_tests: attribute
  is_file: attribute
  key: attribute
  kind: attribute
  label: attribute
  line: attribute
  name: attribute
  path: attribute
  place: attribute
  signature: attribute
agentmem_cli.curate.forgetting.Forgotten:
  __init__: (assets, paths, shared_with)
  assets: attribute -> agentmem_cli.workspace.assets.Asset
  paths: attribute
  shared_with: attribute
agentmem_cli.curate.history.Revision:
  __init__: (commit, author, date, message, version, diff, proposed_by='', approved_by='', approved_on='')
  approved_by: attribute
  approved_on: attribute
  author: attribute
  commit: attribute
  date: attribute
  diff: attribute
  message: attribute
  proposed_by: attribute
  version: attribute
agentmem_cli.curate.inbox.Inbox:
  items: (*, all_projects=False) -> agentmem_cli.curate.inbox.Item
  settle: (reference, action) -> agentmem_cli.workspace.assets.Asset
agentmem_cli.curate.inbox.Item:
  __init__: (kind, id, summary, reason, actions, asset=None, others=..., command='')
  actions: attribute
  asset: attribute -> agentmem_cli.workspace.assets.Asset
  command: attribute
  id: attribute
  kind: attribute
  others: attribute -> agentmem_cli.workspace.assets.Asset
  reason: attribute
  summary: attribute
agentmem_cli.curate.layers.Cleared:
  (bases):
  - builtins.tuple
  __init__: (messages, atoms, summaries)
  atoms: attribute
  messages: attribute
  summaries: attribute
agentmem_cli.curate.layers.Layers:
  add_messages: (session, new, client='plain')
  agents: ()
  atoms: (types=(), period=...) -> agentmem_cli.workspace.assets.Asset
  catch_up: ()
  clear: () -> agentmem_cli.curate.layers.Cleared
  delete_messages: (ids=(), sessions=())
  derived_from: (reference) -> agentmem_cli.workspace.assets.Asset
  forget_atoms: (ids)
  messages: (session='', period=...) -> agentmem_cli.curate.messages.Said
  profile: () -> agentmem_cli.workspace.assets.Asset
  remove_scenario: (name)
  scenarios: () -> agentmem_cli.workspace.assets.Asset
  search_atoms: (query, limit, types=(), period=...) -> agentmem_cli.workspace.assets.Asset
  search_messages: (query, limit, session='', period=...) -> agentmem_cli.curate.messages.Said
  trail: (reference) -> agentmem_cli.curate.trails.Trail
  update_atom: (reference, text, topic=None) -> agentmem_cli.workspace.assets.Asset
  why_visible: (reference)
  write_profile: (text) -> agentmem_cli.workspace.assets.Asset
  write_scenario: (name, text, summary=None) -> agentmem_cli.workspace.assets.Asset
agentmem_cli.curate.messages.Period:
  __init__: (start=None, end=None)
  days: attribute
  end: attribute
  holds: (moment)
  start: attribute
agentmem_cli.curate.messages.Said:
  __init__: (id, role, text, time, session, task, anchor, score=0.0)
  anchor: attribute
  id: attribute
  role: attribute
  score: attribute
  session: attribute
  task: attribute
  text: attribute
  time: attribute
agentmem_cli.curate.provenance.Provenance:
  __init__: (asset, sources, supersedes, superseded_by)
  asset: attribute -> agentmem_cli.workspace.assets.Asset
  sources: attribute -> agentmem_cli.curate.provenance.Source
  superseded_by: attribute -> agentmem_cli.workspace.assets.Asset
  supersedes: attribute -> agentmem_cli.workspace.assets.Asset
  to_json: ()
agentmem_cli.curate.provenance.Source:
  __init__: (path, line, text, date, speaker='')
  date: attribute
  line: attribute
  path: attribute
  speaker: attribute
  text: attribute
agentmem_cli.curate.purging.Purge:
  __init__: (deleted, edited, suspects, rewrites_history, remotes, shared_with)
  deleted: attribute
  edited: attribute
  remotes: attribute
  rewrites_history: attribute
  shared_with: attribute
  suspects: attribute
agentmem_cli.curate.skills.Skills:
  add: (folder, *, name='') -> agentmem_cli.workspace.assets.Asset
  list: (*, all=False, all_projects=False) -> agentmem_cli.workspace.assets.Asset
  new: (name, description='') -> agentmem_cli.workspace.assets.Asset
  promote: (reference, *, name='', description='') -> agentmem_cli.workspace.assets.Asset
  resources: (reference)
agentmem_cli.curate.trails.Trail:
  __init__: (profiles, scenarios, atoms)
  atoms: attribute -> agentmem_cli.workspace.assets.Asset
  profiles: attribute -> agentmem_cli.workspace.assets.Asset
  scenarios: attribute -> agentmem_cli.workspace.assets.Asset
agentmem_cli.distill.report.Report:
  __init__: (extractor='', sources=0, pending=0, atoms=..., drafts=..., procedures=..., superseded=..., repeats=0, rejected=0, summaries=..., removed=..., restored=..., usage=..., problems=..., diff='')
  atoms: attribute -> agentmem_cli.workspace.assets.Asset
  diff: attribute
  drafts: attribute -> agentmem_cli.workspace.assets.Asset
  extractor: attribute
  pending: attribute
  problems: attribute
  procedures: attribute -> agentmem_cli.workspace.assets.Asset
  rejected: attribute
  removed: attribute
  repeats: attribute
  restored: attribute
  sources: attribute
  summaries: attribute
  superseded: attribute -> agentmem_cli.workspace.assets.Asset
  usage: attribute -> agentmem_cli.distill.report.Usage
agentmem_cli.distill.report.Usage:
  __init__: (calls=0, input_tokens=0, output_tokens=0)
  calls: attribute
  input_tokens: attribute
  output_tokens: attribute
agentmem_cli.errors.AgentmemError:
  (bases):
  - builtins.Exception
agentmem_cli.errors.BrokenFileError:
  (bases):
  - agentmem_cli.errors.AgentmemError
  - builtins.Exception
  line: attribute
  path: attribute
  reason: attribute
agentmem_cli.errors.ConflictError:
  (bases):
  - agentmem_cli.errors.AgentmemError
  - builtins.Exception
agentmem_cli.errors.DeniedError:
  (bases):
  - agentmem_cli.errors.AgentmemError
  - builtins.Exception
agentmem_cli.errors.MissingExtraError:
  (bases):
  - agentmem_cli.errors.AgentmemError
  - builtins.Exception
agentmem_cli.errors.NotFoundError:
  (bases):
  - agentmem_cli.errors.AgentmemError
  - builtins.Exception
agentmem_cli.errors.UsageError:
  (bases):
  - agentmem_cli.errors.AgentmemError
  - builtins.Exception
agentmem_cli.live.api.Live:
  attached: (files, conversation='', *, largest=None)
  clients: attribute -> agentmem_cli.live.setup.Clients
  compacted: (conversation, *, is_done=True)
  current: ()
  distill_soon: ()
  end: (conversation)
  flush: (source=None, *, conversation='', reason='on request', if_worked=False, **stated) -> agentmem_cli.live.flushing.Flushed
  has_new_summary: (conversation)
  in_background: (*command)
  is_compacting: (conversation)
  note_given: (conversation, text)
  nudge: (conversation)
  recall: (prompt, conversation='', *, largest=None)
  serve: (conversation, transcript='', window=0)
  served_by_hooks: (conversation)
  usage: (transcript=None, *, conversation='', window=0) -> agentmem_cli.live.usage.Usage
  wake: (conversation='', *, largest=None, listener=None)
  write_back: (source) -> agentmem_cli.capture.messages.Conversation
agentmem_cli.live.connecting.Connection:
  __init__: (client, folder, workspace='', diffs=..., next_steps=...)
  client: attribute
  diffs: attribute
  folder: attribute
  next_steps: attribute
  workspace: attribute
agentmem_cli.live.doctoring.Finding:
  __init__: (check, status, message, fix='')
  check: attribute
  fix: attribute
  message: attribute
  status: attribute
agentmem_cli.live.flushing.Flushed:
  __init__: (conversation='', snapshot='', session='', log='', events=0)
  conversation: attribute
  events: attribute
  log: attribute
  session: attribute
  snapshot: attribute
agentmem_cli.live.setup.Clients:
  connect: (client, folder=..., *, is_global=False, dry_run=False) -> agentmem_cli.live.connecting.Connection
  doctor: (folder=...) -> agentmem_cli.live.doctoring.Finding
  export: (agent, folder=..., *, client=None, file=None) -> agentmem_cli.loadout.exporting.Exported
  import_from: (client, folder=..., *, progress=None) -> agentmem_cli.capture.importing.Imported
agentmem_cli.live.usage.Usage:
  __init__: (tokens, window)
  due: attribute
  of: (tokens, window=0) -> agentmem_cli.live.usage.Usage
  share: attribute
  to_json: ()
  tokens: attribute
  window: attribute
agentmem_cli.loadout.exporting.Exported:
  __init__: (file, tokens, skills)
  file: attribute
  skills: attribute
  tokens: attribute
agentmem_cli.loadout.rendering.Loadout:
  __init__: (agent, budget, body, items)
  agent: attribute
  body: attribute
  budget: attribute
  items: attribute -> agentmem_cli.loadout.rendering.Placed
  text: attribute
  to_json: ()
  tokens: attribute
agentmem_cli.loadout.rendering.Placed:
  __init__: (id, section, reason, tokens, included, text)
  id: attribute
  included: attribute
  reason: attribute
  section: attribute
  text: attribute
  tokens: attribute
agentmem_cli.memory.Memory:
  __init__: (index, user='', agent='', project='', task='')
  agent: attribute
  approve: (reference) -> agentmem_cli.workspace.assets.Asset
  as_: (**changes) -> agentmem_cli.memory.Memory
  capture: (conversation, *, only_new=False)
  code: attribute -> agentmem_cli.codegraph.api.Code
  conflicts: (reference) -> agentmem_cli.workspace.assets.Asset
  distill: (*, dry_run=False, extractor=None, progress=None) -> agentmem_cli.distill.report.Report
  distill_in_background: (*, extractor=None)
  edit: (reference, text=None, *, fields=..., base_version=None) -> agentmem_cli.workspace.assets.Asset
  equip: (agent, *selectors, budget=None) -> agentmem_cli.loadout.rendering.Loadout
  forget: (reference) -> agentmem_cli.curate.forgetting.Forgotten
  history: (reference) -> agentmem_cli.curate.history.Revision
  import_: (*paths, progress=None) -> agentmem_cli.capture.importing.Imported
  inbox: attribute -> agentmem_cli.curate.inbox.Inbox
  index: (*, semantic=None, rebuild=False, progress=None)
  init: (path=None, user=None, *, commit=None) -> agentmem_cli.memory.Memory
  layers: attribute -> agentmem_cli.curate.layers.Layers
  list: (*selectors, kinds=(), tags=(), since=None, until=None, limit=None, all=False, all_projects=False) -> agentmem_cli.workspace.assets.Asset
  live: attribute -> agentmem_cli.live.api.Live
  loadout: (agent=None, *, budget=None, guide=None) -> agentmem_cli.loadout.rendering.Loadout
  log: (text, *, how=(), outcome='', lessons=(), tags=(), used=None, worked=None)
  new: (kind, name='')
  one_look: ()
  open: (path=None, user=None, agent=None, *, project=None, task=None, cwd=None) -> agentmem_cli.memory.Memory
  problems: ()
  project: attribute
  purge: (reference='', *, words=(), dry_run=False) -> agentmem_cli.curate.purging.Purge
  remember: (text, *, type='fact', tags=(), supersedes=(), pinned=False, expires=None) -> agentmem_cli.workspace.assets.Asset
  replace_source: (reference, before, after) -> agentmem_cli.workspace.assets.Asset
  restore: (reference) -> agentmem_cli.workspace.assets.Asset
  retire: (reference, reason='') -> agentmem_cli.workspace.assets.Asset
  root: attribute
  search: (query, **options) -> agentmem_cli.search.hits.Hit
  search_many: (queries, *, kinds=(), tags=(), since=None, until=None, limit=10, all=False, all_projects=False, budget=None, exact=False, strict=False, as_of=None, timeout=None, hops=0) -> agentmem_cli.search.hits.Hit
  show: (reference) -> agentmem_cli.workspace.assets.Asset
  skills: attribute -> agentmem_cli.curate.skills.Skills
  source: (reference)
  status: () -> agentmem_cli.memory.Status
  suggest: (query)
  task: attribute
  teams: attribute -> agentmem_cli.team.api.Teams
  undo_distill: () -> agentmem_cli.distill.report.Report
  unequip: (agent, *selectors) -> agentmem_cli.loadout.rendering.Loadout
  user: attribute
  wake: (*, budget=None, conversation='')
  why: (reference) -> agentmem_cli.curate.provenance.Provenance
  wiki: attribute -> agentmem_cli.wiki.api.Wiki
  workspace: attribute -> agentmem_cli.workspace.root.Workspace
agentmem_cli.memory.Status:
  __init__: (workspace, owner, user, agent, project, commits, engine, embeddings, counts, problems)
  agent: attribute
  commits: attribute
  counts: attribute
  embeddings: attribute
  engine: attribute
  owner: attribute
  problems: attribute
  project: attribute
  user: attribute
  workspace: attribute
agentmem_cli.search.hits.Hit:
  __init__: (id, kind, path, line, end_line, text, score, status, date, owner, visibility, team='', project='', session='', message='', role='', superseded_by='', notes=(), signals=...)
  date: attribute
  end_line: attribute
  id: attribute
  kind: attribute
  line: attribute
  message: attribute
  notes: attribute
  owner: attribute
  path: attribute
  project: attribute
  role: attribute
  score: attribute
  session: attribute
  signals: attribute
  status: attribute
  superseded_by: attribute
  team: attribute
  text: attribute
  to_json: (explain=False)
  visibility: attribute
agentmem_cli.search.index.Index: {}
agentmem_cli.team.api.Access:
  __init__: (id, team, visibility, acl, readers, note)
  acl: attribute
  id: attribute
  note: attribute
  readers: attribute -> agentmem_cli.team.audiences.Reader
  team: attribute
  visibility: attribute
agentmem_cli.team.api.Teams:
  accept: (name=None, team=None) -> agentmem_cli.team.reviewing.Proposal
  access: (reference) -> agentmem_cli.team.api.Access
  add: (*users, **options) -> agentmem_cli.team.proposing.Proposed
  check: (base=None) -> agentmem_cli.team.findings.Finding
  create: (name, url, *, install_from='', email='', handle='') -> agentmem_cli.team.standing.Team
  join: (url, name='') -> agentmem_cli.team.standing.Team
  leave: (team)
  list: () -> agentmem_cli.team.standing.Team
  preview: (*selectors, team=None, visibility='', acl=(), evidence=None, overwrite=False, text=None, fields=...) -> agentmem_cli.team.proposing.Preview
  preview_add: (*users, team=None, role='', emails=(), handle='') -> agentmem_cli.team.proposing.Preview
  preview_remove: (*users, team=None, transfer_to='') -> agentmem_cli.team.proposing.Preview
  preview_unshare: (*selectors, team=None) -> agentmem_cli.team.proposing.Preview
  proposal: (name=None, team=None) -> agentmem_cli.team.reviewing.Proposal
  proposals: (team=None, *, fetch=True) -> agentmem_cli.team.reviewing.Proposal
  propose: (preview) -> agentmem_cli.team.proposing.Proposed
  reject: (name=None, team=None) -> agentmem_cli.team.reviewing.Proposal
  remove: (*users, **options) -> agentmem_cli.team.proposing.Proposed
  share: (*selectors, **options) -> agentmem_cli.team.proposing.Proposed
  sync: (team=None, *, report=True) -> agentmem_cli.team.syncing.Synced
  sync_soon: ()
  unshare: (*selectors, team=None) -> agentmem_cli.team.proposing.Proposed
agentmem_cli.team.audiences.Reader:
  __init__: (user, agent, reason)
  agent: attribute
  reason: attribute
  user: attribute
agentmem_cli.team.effects.Effect:
  __init__: (action, kind, id, path, summary='', text='', evidence='', diff='', version='', visibility='team', audience='', widened=False, replaced_by='', details=...)
  action: attribute
  audience: attribute
  details: attribute
  diff: attribute
  evidence: attribute
  id: attribute
  kind: attribute
  path: attribute
  replaced_by: attribute
  summary: attribute
  text: attribute
  version: attribute
  visibility: attribute
  widened: attribute
agentmem_cli.team.findings.Finding:
  __init__: (path, line, rule, message, severity='error')
  line: attribute
  message: attribute
  path: attribute
  rule: attribute
  severity: attribute
agentmem_cli.team.proposing.Preview:
  __init__: (team, branch, title, description, files, changes, findings, notes, base, edits, originals)
  base: attribute
  branch: attribute
  changes: attribute -> agentmem_cli.team.effects.Effect
  description: attribute
  digest: attribute
  edits: attribute -> agentmem_cli.team.trees.File
  files: attribute
  findings: attribute -> agentmem_cli.team.findings.Finding
  notes: attribute
  originals: attribute
  team: attribute
  title: attribute
  to_json: ()
agentmem_cli.team.proposing.Proposed:
  __init__: (id, team, branch, title, url, next_step)
  branch: attribute
  id: attribute
  next_step: attribute
  team: attribute
  title: attribute
  url: attribute
agentmem_cli.team.reviewing.Proposal:
  __init__: (id, team, branch, title, proposed_by, date, changes, findings, commit, edits)
  branch: attribute
  changes: attribute -> agentmem_cli.team.effects.Effect
  commit: attribute
  date: attribute
  edits: attribute -> agentmem_cli.team.trees.File
  findings: attribute -> agentmem_cli.team.findings.Finding
  id: attribute
  is_called: (name)
  proposed_by: attribute
  team: attribute
  title: attribute
  to_json: ()
agentmem_cli.team.standing.Team:
  __init__: (name, id, url, role, members, synced, age_seconds, problem)
  age_seconds: attribute
  id: attribute
  members: attribute -> agentmem_cli.workspace.roster.Member
  name: attribute
  problem: attribute
  role: attribute
  summary: attribute
  synced: attribute
  url: attribute
agentmem_cli.team.syncing.Synced:
  __init__: (team, changes=..., notes=..., error='')
  changes: attribute -> agentmem_cli.team.effects.Effect
  error: attribute
  notes: attribute
  team: attribute
agentmem_cli.team.trees.File:
  __init__: (data, mode='100644', too_large=False, blob='')
  at: (path) -> agentmem_cli.team.trees.File
  blob: attribute
  data: attribute
  is_binary: attribute
  is_regular: attribute
  mode: attribute
  too_large: attribute
agentmem_cli.wiki.api.Wiki:
  add: (*paths, llm=True, progress=None) -> agentmem_cli.wiki.building.Report
  graph: () -> agentmem_cli.wiki.links.Graph
  links: (reference) -> agentmem_cli.wiki.links.Links
  lint: () -> agentmem_cli.wiki.linting.Finding
  list: () -> agentmem_cli.wiki.linting.Source
  read_source: (name)
  remove: (*sources) -> agentmem_cli.wiki.building.Report
  tidy: ()
agentmem_cli.wiki.building.Report:
  __init__: (documents=0, added=..., updated=..., removed=..., conflicts=..., kept=..., skipped=..., pending=0)
  added: attribute
  conflicts: attribute
  documents: attribute
  kept: attribute
  pending: attribute
  removed: attribute
  skipped: attribute
  updated: attribute
agentmem_cli.wiki.links.Graph:
  __init__: (nodes, edges)
  edges: attribute
  nodes: attribute -> agentmem_cli.wiki.links.Node
agentmem_cli.wiki.links.Links:
  __init__: (links, backlinks, broken, targets)
  backlinks: attribute -> agentmem_cli.workspace.assets.Asset
  broken: attribute
  links: attribute -> agentmem_cli.workspace.assets.Asset
  targets: attribute
agentmem_cli.wiki.links.Node:
  __init__: (id, path, title, community)
  community: attribute
  id: attribute
  path: attribute
  title: attribute
agentmem_cli.wiki.linting.Finding:
  __init__: (rule, path, message)
  message: attribute
  path: attribute
  rule: attribute
agentmem_cli.wiki.linting.Source:
  __init__: (name, hash, pages, state)
  hash: attribute
  name: attribute
  pages: attribute
  state: attribute
agentmem_cli.workspace.access.Audience:
  (bases):
  - builtins.tuple
  __init__: (team, owner, visibility='private', acl=(), agent='', sealed=False)
  acl: attribute
  agent: attribute
  owner: attribute
  sealed: attribute
  team: attribute
  visibility: attribute
agentmem_cli.workspace.assets.Asset:
  __init__: (path, id, kind, owner, text='', team='', type='', title='', agent='', project='', task='', version=1, status='active', visibility='private', acl=..., date='', expires='', pinned=False, tags=..., sources=..., evidence='', supersedes=..., fields=..., line=1, problem='', sealed=False)
  acl: attribute
  agent: attribute
  audience: attribute -> agentmem_cli.workspace.access.Audience
  date: attribute
  evidence: attribute
  expires: attribute
  fields: attribute
  id: attribute
  kind: attribute
  line: attribute
  list_field: (name)
  name: attribute
  owner: attribute
  path: attribute
  pinned: attribute
  problem: attribute
  project: attribute
  sealed: attribute
  sources: attribute
  status: attribute
  summary: attribute
  supersedes: attribute
  tags: attribute
  task: attribute
  team: attribute
  text: attribute
  title: attribute
  to_json: ()
  type: attribute
  version: attribute
  visibility: attribute
agentmem_cli.workspace.change.Change: {}
agentmem_cli.workspace.root.Workspace:
  cache: attribute
  change: (message, dry_run=False, timeout=120) -> agentmem_cli.workspace.change.Change
  commits: attribute
  config: attribute
  find: (path=None, cwd=None) -> agentmem_cli.workspace.root.Workspace
  is_self_ignored: (path)
  lock_path: attribute
  owner: attribute
  project_at: (folder)
  root: attribute
  state: attribute
agentmem_cli.workspace.roster.Member:
  __init__: (id, role='member', emails=(), handle='')
  emails: attribute
  handle: attribute
  id: attribute
  role: attribute

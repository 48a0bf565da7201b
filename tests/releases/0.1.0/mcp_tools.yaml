# The tools that `agentmem mcp` offers, with their arguments.
search:
  query: string required
  kinds: array
  since: string
  limit: integer
  all: boolean
read:
  id: string required
  line: integer
why:
  id: string required
wake: {}
code:
  query: string search show callers callees impact map required
  symbol: string
remember:
  text: string required
  type: string fact decision constraint preference lesson howto
  tags: array
  supersedes: array
log:
  text: string required
  how: array
  outcome: string
  lessons: array
  used: string
  worked: boolean null
snapshot:
  focus: string required
  next_actions: array
  decisions: array
  blockers: array
  wins: array
  subagents: array
  notes: array

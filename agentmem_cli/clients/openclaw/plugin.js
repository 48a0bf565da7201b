// Written by `agentmem connect openclaw`, which overwrites it. `agentmem disconnect openclaw` removes it.
import { spawn } from "node:child_process"
import { readFile } from "node:fs/promises"

const HOOK = __HOOK__
const TIMEOUT_MS = 25000
const LONGEST_QUESTION = 512 // OpenClaw refuses to ask a longer one
const CHANGING_TOOLS = new Set(["exec", "edit", "write", "apply_patch"])
const FENCED = /<agentmem-memory>.*?<\/agentmem-memory>/gs

// These go by a session's key.
const isShared = ({ sessionKey = "" }) => /:(group|channel|room):/.test(sessionKey)
const isIncognito = ({ sessionKey = "" }) => sessionKey.includes(":incognito-")
const isDelegated = ({ sessionKey = "" }) => /(^|:)(cron|hook|subagent):/.test(sessionKey)

// OpenClaw keeps MEMORY.md out of a chat that others read, and the rest of memory stays out with it.
const mayBeGivenMemory = (context) => !isShared(context) && !isIncognito(context)

// By session: its folder, its MEMORY.md, its start text, and what its prompts have brought since that was made.
const sessions = new Map()

function sessionOf({ sessionId, workspaceDir }) {
  if (!sessions.has(sessionId)) sessions.set(sessionId, { source: "startup", recalled: [] })
  const session = sessions.get(sessionId)
  session.cwd = workspaceDir ?? session.cwd // the events around a tool do not name it
  return session
}

function run(event) {
  return new Promise((resolve, reject) => {
    const hook = spawn(HOOK[0], HOOK.slice(1), { timeout: TIMEOUT_MS, stdio: ["pipe", "pipe", "ignore"] })
    let output = ""
    hook.stdout.on("data", (chunk) => (output += chunk))
    hook.on("close", () => resolve(output))
    hook.on("error", reject)
    hook.stdin.on("error", () => {})
    hook.stdin.end(JSON.stringify(event))
  })
}

function register(api) {
  // Memory never breaks the agent: whatever fails here gives an empty reply. If a hook threw, OpenClaw would stop the tool.
  async function send(name, context, more) {
    try {
      const cwd = sessionOf(context).cwd ?? api.runtime.agent.resolveAgentWorkspaceDir(api.config, context.agentId)
      const who = { session_id: context.sessionId, agent_id: isDelegated(context) ? "delegated" : "" }
      return JSON.parse(await run({ hook_event_name: name, ...who, cwd, ...more })).hookSpecificOutput ?? {}
    } catch {
      return {}
    }
  }

  const ask = async (name, context, more) => (await send(name, context, more)).additionalContext ?? ""

  api.on("before_prompt_build", async (event, context) => {
    const session = sessionOf(context)
    if (!mayBeGivenMemory(context) || context.trigger === "memory") return
    // OpenClaw loads MEMORY.md for each turn, and distilling adds to it. What that now says must not be given as well.
    const profile = await readFile(`${session.cwd}/MEMORY.md`, "utf8").catch(() => "")
    if (profile !== session.profile) Object.assign(session, { profile, startText: undefined, recalled: [] })
    session.startText ??= await ask("SessionStart", context, { source: session.source })
    const isTyped = context.trigger === "user" && (context.inputProvenance?.kind ?? "external_user") === "external_user"
    const prompt = event.currentUserMessage ?? event.prompt
    const text = isTyped || isDelegated(context) ? await ask("UserPromptSubmit", context, { prompt }) : ""
    // OpenClaw drops this text after the turn, and our hook gives a memory only once, so it is repeated from here.
    const prependContext = [...session.recalled, text].join("\n").trim()
    session.recalled.push(...(text.match(FENCED) ?? []))
    return { appendSystemContext: session.startText || undefined, prependContext: prependContext || undefined }
  })

  api.on("before_tool_call", async ({ toolName, toolKind, params }, context) => {
    const isOurs = toolName.includes("agentmem__")
    if (isOurs && isShared(context)) {
      return { block: true, blockReason: "agentmem's memory is private, and others can read this chat." }
    }
    const isChanging = CHANGING_TOOLS.has(toolName) && toolKind !== "code_mode_exec"
    if (!isChanging && !(isOurs && toolName.endsWith("snapshot"))) return
    const can_ask = Boolean(context.requester?.channel) // without a chat, the agent would not even learn the reason
    const reply = await send("PreToolUse", context, { tool_name: toolName, tool_input: params, can_ask })
    const reason = reply.permissionDecisionReason
    if (reply.permissionDecision === "deny") return { block: true, blockReason: reason }
    if (reply.permissionDecision === "ask") {
      const description = reason.slice(0, LONGEST_QUESTION)
      return { requireApproval: { title: "A rule asks about this", description, allowedDecisions: ["allow-once", "deny"] } }
    }
  })

  async function addToResult({ toolName, args, result }, context) {
    if (!mayBeGivenMemory(context) || !(CHANGING_TOOLS.has(toolName) || toolName === "read")) return
    const call = { tool_name: toolName, tool_input: args }
    const output = result.details?.aggregated ?? ""
    const text = result.details?.exitCode
      ? await ask("PostToolUseFailure", context, { ...call, error: output })
      : await ask("PostToolUse", context, { ...call, tool_response: { stdout: output } })
    if (text) return { result: { ...result, content: [...result.content, { type: "text", text }] } }
  }
  // Older releases cannot add to a tool's result.
  api.registerAgentToolResultMiddleware?.(addToResult, { runtimes: ["openclaw", "codex"] })

  api.on("agent_end", async (_, context) => {
    if (context.trigger !== "heartbeat" && context.trigger !== "memory") await send("Stop", context)
    if (isDelegated(context)) sessions.delete(context.sessionId)
  })

  api.on("before_compaction", async (_, context) => {
    await send("PreCompact", context)
  })

  api.on("after_compaction", (_, context) => {
    Object.assign(sessionOf(context), { source: "compact", startText: undefined, recalled: [] })
  })

  api.on("session_end", async ({ reason }, context) => {
    if (reason !== "compaction") await send("SessionEnd", context)
    sessions.delete(context.sessionId)
  })
}

export default { id: "agentmem", name: "agentmem", register }

// Written by `agentmem connect opencode`, which overwrites it. `agentmem disconnect opencode` removes it.
import { spawn, spawnSync } from "node:child_process"

const HOOK = __HOOK__
const MCP = __MCP__
const TIMEOUT_MS = 25000
const CHANGING_TOOLS = new Set(["bash", "edit", "write", "apply_patch"])

// Memory never breaks the agent: whatever fails here gives an empty reply, and nothing more.
function replyIn(output) {
  try {
    return JSON.parse(output).hookSpecificOutput ?? {}
  } catch {
    return {}
  }
}

export const Agentmem = async ({ client, directory }) => {
  const woken = new Map() // the wake text by session, the same bytes for every request until a compaction
  const parents = new Map()

  const parentOf = async (session) => {
    try {
      if (!parents.has(session)) parents.set(session, (await client.session.get({ path: { id: session } })).data.parentID)
    } catch {}
    return parents.get(session)
  }

  // A subagent has a session of its own. It is named as Claude Code names one, so that it gets no snapshot or logs.
  const input = async (name, session, more) => {
    const parent = await parentOf(session)
    const who = parent ? { session_id: parent, agent_id: session } : { session_id: session }
    return JSON.stringify({ hook_event_name: name, ...who, cwd: directory, ...more })
  }

  const run = (event) =>
    new Promise((resolve) => {
      const hook = spawn(HOOK[0], HOOK.slice(1), { timeout: TIMEOUT_MS, stdio: ["pipe", "pipe", "ignore"] })
      let output = ""
      hook.stdout.on("data", (chunk) => (output += chunk))
      hook.on("close", () => resolve(replyIn(output)))
      hook.on("error", () => resolve({}))
      hook.stdin.on("error", () => {})
      hook.stdin.end(event)
    })

  const send = (name, session, more) => input(name, session, more).then(run).catch(() => ({}))

  const ask = async (name, session, more) => (await send(name, session, more)).additionalContext ?? ""

  const wake = (session, source = "startup") => {
    if (source === "compact" || !woken.has(session)) woken.set(session, ask("SessionStart", session, { source }))
    return woken.get(session)
  }

  // Synchronous, because `opencode run` exits as soon as its session is idle.
  const handOver = async (name, session) => {
    try {
      const path = { id: session }
      const [info, messages] = await Promise.all([client.session.get({ path }), client.session.messages({ path })])
      const event = await input(name, session, { info: info.data, messages: messages.data })
      spawnSync(HOOK[0], HOOK.slice(1), { input: event, timeout: TIMEOUT_MS })
    } catch {}
  }

  return {
    config: async (config) => {
      if (MCP) config.mcp = { agentmem: { type: "local", command: MCP }, ...config.mcp }
    },
    "chat.message": async ({ sessionID }, { message, parts }) => {
      await wake(sessionID)
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic)
      const text = await ask("UserPromptSubmit", sessionID, { prompt: typed.map((part) => part.text).join("\n") })
      if (text && typed.length) {
        const id = `${parts.at(-1).id}m` // parts are ordered by id
        parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true })
      }
    },
    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      const text = sessionID && (await wake(sessionID))
      if (text) system.push(text)
    },
    "tool.execute.before": async ({ tool, sessionID }, { args }) => {
      if (!CHANGING_TOOLS.has(tool) && tool !== "agentmem_snapshot") return
      const reply = await send("PreToolUse", sessionID, { tool_name: tool, tool_input: args })
      // Throwing is how a plugin stops a call, and the agent reads the message.
      if (reply.permissionDecision === "deny") throw new Error(reply.permissionDecisionReason)
    },
    "tool.execute.after": async ({ tool, sessionID, args }, result) => {
      if (!CHANGING_TOOLS.has(tool) && tool !== "read") return
      const call = { tool_name: tool, tool_input: args }
      const text = result.metadata?.exit
        ? await ask("PostToolUseFailure", sessionID, { ...call, error: result.output })
        : await ask("PostToolUse", sessionID, { ...call, tool_response: { stdout: tool === "bash" ? result.output : "" } })
      if (text) result.output += `\n\n${text}`
    },
    "experimental.session.compacting": ({ sessionID }) => handOver("PreCompact", sessionID),
    event: async ({ event }) => {
      if (event.type === "session.compacted") await wake(event.properties.sessionID, "compact")
      if (event.type === "session.idle") await handOver("Stop", event.properties.sessionID)
    },
  }
}

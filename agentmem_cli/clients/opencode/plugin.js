// Written by `agentmem connect opencode`, which overwrites it. `agentmem disconnect opencode` removes it.
import { spawn, spawnSync } from "node:child_process"

const HOOK = __HOOK__
const MCP = __MCP__
const TIMEOUT_MS = 25000
const FILE_TOOLS = new Set(["read", "edit", "write", "apply_patch"])

// Memory never breaks the agent: whatever fails here gives no context, and nothing more.
function contextIn(output) {
  try {
    return JSON.parse(output).hookSpecificOutput.additionalContext
  } catch {
    return ""
  }
}

export const Agentmem = async ({ client, directory }) => {
  const woken = new Map() // the wake text by session, the same bytes for every request until a compaction
  const input = (name, session, more) =>
    JSON.stringify({ hook_event_name: name, session_id: session, cwd: directory, ...more })

  const ask = (name, session, more) =>
    new Promise((resolve) => {
      const hook = spawn(HOOK[0], HOOK.slice(1), { timeout: TIMEOUT_MS, stdio: ["pipe", "pipe", "ignore"] })
      let output = ""
      hook.stdout.on("data", (chunk) => (output += chunk))
      hook.on("close", () => resolve(contextIn(output)))
      hook.on("error", () => resolve(""))
      hook.stdin.on("error", () => {})
      hook.stdin.end(input(name, session, more))
    }).catch(() => "")

  const wake = (session, source = "startup") => {
    if (source === "compact" || !woken.has(session)) woken.set(session, ask("SessionStart", session, { source }))
    return woken.get(session)
  }

  // Synchronous, because `opencode run` exits as soon as its session is idle.
  const handOver = async (name, session) => {
    try {
      const path = { id: session }
      const [info, messages] = await Promise.all([client.session.get({ path }), client.session.messages({ path })])
      const event = input(name, session, { info: info.data, messages: messages.data })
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
    "tool.execute.before": async ({ tool, sessionID }) => {
      if (tool === "agentmem_snapshot") await ask("PreToolUse", sessionID)
    },
    "tool.execute.after": async ({ tool, sessionID, args }, result) => {
      const text = FILE_TOOLS.has(tool) && (await ask("PostToolUse", sessionID, { tool_name: tool, tool_input: args }))
      if (text) result.output += `\n\n${text}`
    },
    "experimental.session.compacting": ({ sessionID }) => handOver("PreCompact", sessionID),
    event: async ({ event }) => {
      if (event.type === "session.compacted") await wake(event.properties.sessionID, "compact")
      if (event.type === "session.idle") await handOver("Stop", event.properties.sessionID)
    },
  }
}

# The files that `agentmem connect` leaves behind, for each client, in a project and with --global.
claude-code:
  <home>/.claude.json: |
    {
      "projects": {
        "<project>": {
          "mcpServers": {
            "agentmem": {
              "command": "<program>",
              "args": [
                "mcp",
                "--workspace",
                "<home>/agentmem"
              ]
            }
          }
        }
      }
    }
  <home>/.local/state/agentmem/registry.json: '{"workspaces": ["<home>/agentmem"], "projects": {"git.example.com/shop/payments": "<home>/agentmem"}}'
  <project>/.claude/settings.local.json: |
    {
      "hooks": {
        "SessionStart": [
          {
            "hooks": [
              {
                "type": "command",
                "command": "<program> hook claude-code",
                "timeout": 11
              }
            ]
          }
        ],
        "SubagentStart": [
          {
            "hooks": [
              {
                "type": "command",
                "command": "<program> hook claude-code",
                "timeout": 11
              }
            ]
          }
        ],
        "UserPromptSubmit": [
          {
            "hooks": [
              {
                "type": "command",
                "command": "<program> hook claude-code",
                "timeout": 6
              }
            ]
          }
        ],
        "PreToolUse": [
          {
            "matcher": ".*agentmem.*snapshot",
            "hooks": [
              {
                "type": "command",
                "command": "<program> hook claude-code",
                "timeout": 4
              }
            ]
          }
        ],
        "PostToolUse": [
          {
            "matcher": "Read|Edit|MultiEdit|Write|NotebookEdit",
            "hooks": [
              {
                "type": "command",
                "command": "<program> hook claude-code",
                "timeout": 4
              }
            ]
          }
        ],
        "Stop": [
          {
            "hooks": [
              {
                "type": "command",
                "command": "<program> hook claude-code",
                "timeout": 11
              }
            ]
          }
        ],
        "SubagentStop": [
          {
            "hooks": [
              {
                "type": "command",
                "command": "<program> hook claude-code",
                "timeout": 11
              }
            ]
          }
        ],
        "PreCompact": [
          {
            "hooks": [
              {
                "type": "command",
                "command": "<program> hook claude-code",
                "timeout": 21
              }
            ]
          }
        ],
        "SessionEnd": [
          {
            "hooks": [
              {
                "type": "command",
                "command": "<program> hook claude-code",
                "timeout": 3
              }
            ]
          }
        ]
      }
    }
  <project>/.git/info/exclude: |
    # agentmem connect
    /.claude/settings.local.json
claude-code --global:
  <home>/.claude/settings.json: |
    {
      "hooks": {
        "SessionStart": [
          {
            "hooks": [
              {
                "type": "command",
                "command": "<program> hook claude-code",
                "timeout": 11
              }
            ]
          }
        ],
        "SubagentStart": [
          {
            "hooks": [
              {
                "type": "command",
                "command": "<program> hook claude-code",
                "timeout": 11
              }
            ]
          }
        ],
        "UserPromptSubmit": [
          {
            "hooks": [
              {
                "type": "command",
                "command": "<program> hook claude-code",
                "timeout": 6
              }
            ]
          }
        ],
        "PreToolUse": [
          {
            "matcher": ".*agentmem.*snapshot",
            "hooks": [
              {
                "type": "command",
                "command": "<program> hook claude-code",
                "timeout": 4
              }
            ]
          }
        ],
        "PostToolUse": [
          {
            "matcher": "Read|Edit|MultiEdit|Write|NotebookEdit",
            "hooks": [
              {
                "type": "command",
                "command": "<program> hook claude-code",
                "timeout": 4
              }
            ]
          }
        ],
        "Stop": [
          {
            "hooks": [
              {
                "type": "command",
                "command": "<program> hook claude-code",
                "timeout": 11
              }
            ]
          }
        ],
        "SubagentStop": [
          {
            "hooks": [
              {
                "type": "command",
                "command": "<program> hook claude-code",
                "timeout": 11
              }
            ]
          }
        ],
        "PreCompact": [
          {
            "hooks": [
              {
                "type": "command",
                "command": "<program> hook claude-code",
                "timeout": 21
              }
            ]
          }
        ],
        "SessionEnd": [
          {
            "hooks": [
              {
                "type": "command",
                "command": "<program> hook claude-code",
                "timeout": 3
              }
            ]
          }
        ]
      }
    }
  <home>/.claude.json: |
    {
      "mcpServers": {
        "agentmem": {
          "command": "<program>",
          "args": [
            "mcp"
          ]
        }
      }
    }
  <home>/.local/state/agentmem/registry.json: '{"workspaces": ["<home>/agentmem"], "projects": {"git.example.com/shop/payments": "<home>/agentmem"}}'
  <project>/.git/info/exclude: ''
codex:
  <home>/.local/state/agentmem/registry.json: '{"workspaces": ["<home>/agentmem"], "projects": {"git.example.com/shop/payments": "<home>/agentmem"}}'
  <project>/.codex/config.toml: |
    # agentmem:begin
    [mcp_servers.agentmem]
    command = "<program>"
    args = ["mcp", "--workspace", "<home>/agentmem"]
    env_vars = ["XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_STATE_HOME", "AGENTMEM_HOME", "AGENTMEM_WORKSPACE", "AGENTMEM_USER", "AGENTMEM_AGENT", "AGENTMEM_TASK", "PYTHONPATH"]
    # agentmem:end
  <project>/.codex/hooks.json: |
    {
      "hooks": {
        "SessionStart": [
          {
            "hooks": [
              {
                "type": "command",
                "command": "<program> hook codex",
                "timeout": 11
              }
            ]
          }
        ],
        "SubagentStart": [
          {
            "hooks": [
              {
                "type": "command",
                "command": "<program> hook codex",
                "timeout": 11
              }
            ]
          }
        ],
        "UserPromptSubmit": [
          {
            "hooks": [
              {
                "type": "command",
                "command": "<program> hook codex",
                "timeout": 6
              }
            ]
          }
        ],
        "PreToolUse": [
          {
            "matcher": ".*agentmem.*snapshot",
            "hooks": [
              {
                "type": "command",
                "command": "<program> hook codex",
                "timeout": 4
              }
            ]
          }
        ],
        "PostToolUse": [
          {
            "matcher": "Bash|apply_patch",
            "hooks": [
              {
                "type": "command",
                "command": "<program> hook codex",
                "timeout": 4
              }
            ]
          }
        ],
        "Stop": [
          {
            "hooks": [
              {
                "type": "command",
                "command": "<program> hook codex",
                "timeout": 11
              }
            ]
          }
        ],
        "SubagentStop": [
          {
            "hooks": [
              {
                "type": "command",
                "command": "<program> hook codex",
                "timeout": 11
              }
            ]
          }
        ],
        "PreCompact": [
          {
            "hooks": [
              {
                "type": "command",
                "command": "<program> hook codex",
                "timeout": 21
              }
            ]
          }
        ],
        "SessionEnd": [
          {
            "hooks": [
              {
                "type": "command",
                "command": "<program> hook codex",
                "timeout": 3
              }
            ]
          }
        ]
      }
    }
  <project>/.git/info/exclude: |
    # agentmem connect
    /.codex/hooks.json
    # agentmem connect
    /.codex/config.toml
codex --global:
  <home>/.codex/config.toml: |
    # agentmem:begin
    [mcp_servers.agentmem]
    command = "<program>"
    args = ["mcp"]
    env_vars = ["XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_STATE_HOME", "AGENTMEM_HOME", "AGENTMEM_WORKSPACE", "AGENTMEM_USER", "AGENTMEM_AGENT", "AGENTMEM_TASK", "PYTHONPATH"]
    # agentmem:end
  <home>/.codex/hooks.json: |
    {
      "hooks": {
        "SessionStart": [
          {
            "hooks": [
              {
                "type": "command",
                "command": "<program> hook codex",
                "timeout": 11
              }
            ]
          }
        ],
        "SubagentStart": [
          {
            "hooks": [
              {
                "type": "command",
                "command": "<program> hook codex",
                "timeout": 11
              }
            ]
          }
        ],
        "UserPromptSubmit": [
          {
            "hooks": [
              {
                "type": "command",
                "command": "<program> hook codex",
                "timeout": 6
              }
            ]
          }
        ],
        "PreToolUse": [
          {
            "matcher": ".*agentmem.*snapshot",
            "hooks": [
              {
                "type": "command",
                "command": "<program> hook codex",
                "timeout": 4
              }
            ]
          }
        ],
        "PostToolUse": [
          {
            "matcher": "Bash|apply_patch",
            "hooks": [
              {
                "type": "command",
                "command": "<program> hook codex",
                "timeout": 4
              }
            ]
          }
        ],
        "Stop": [
          {
            "hooks": [
              {
                "type": "command",
                "command": "<program> hook codex",
                "timeout": 11
              }
            ]
          }
        ],
        "SubagentStop": [
          {
            "hooks": [
              {
                "type": "command",
                "command": "<program> hook codex",
                "timeout": 11
              }
            ]
          }
        ],
        "PreCompact": [
          {
            "hooks": [
              {
                "type": "command",
                "command": "<program> hook codex",
                "timeout": 21
              }
            ]
          }
        ],
        "SessionEnd": [
          {
            "hooks": [
              {
                "type": "command",
                "command": "<program> hook codex",
                "timeout": 3
              }
            ]
          }
        ]
      }
    }
  <home>/.local/state/agentmem/registry.json: '{"workspaces": ["<home>/agentmem"], "projects": {"git.example.com/shop/payments": "<home>/agentmem"}}'
  <project>/.git/info/exclude: ''
gemini:
  <home>/.local/state/agentmem/registry.json: '{"workspaces": ["<home>/agentmem"], "projects": {"git.example.com/shop/payments": "<home>/agentmem"}}'
  <project>/.gemini/settings.json: |
    {
      "hooks": {
        "SessionStart": [
          {
            "hooks": [
              {
                "type": "command",
                "command": "<program> hook gemini",
                "timeout": 11000
              }
            ]
          }
        ],
        "BeforeAgent": [
          {
            "hooks": [
              {
                "type": "command",
                "command": "<program> hook gemini",
                "timeout": 6000
              }
            ]
          }
        ],
        "BeforeTool": [
          {
            "matcher": ".*agentmem.*snapshot",
            "hooks": [
              {
                "type": "command",
                "command": "<program> hook gemini",
                "timeout": 4000
              }
            ]
          }
        ],
        "AfterTool": [
          {
            "hooks": [
              {
                "type": "command",
                "command": "<program> hook gemini",
                "timeout": 4000
              }
            ]
          }
        ],
        "AfterAgent": [
          {
            "hooks": [
              {
                "type": "command",
                "command": "<program> hook gemini",
                "timeout": 11000
              }
            ]
          }
        ],
        "PreCompress": [
          {
            "hooks": [
              {
                "type": "command",
                "command": "<program> hook gemini",
                "timeout": 21000
              }
            ]
          }
        ],
        "SessionEnd": [
          {
            "hooks": [
              {
                "type": "command",
                "command": "<program> hook gemini",
                "timeout": 3000
              }
            ]
          }
        ]
      },
      "mcpServers": {
        "agentmem": {
          "command": "<program>",
          "args": [
            "mcp",
            "--workspace",
            "<home>/agentmem"
          ]
        }
      }
    }
  <project>/.git/info/exclude: |
    # agentmem connect
    /.gemini/settings.json
gemini --global:
  <home>/.gemini/settings.json: |
    {
      "hooks": {
        "SessionStart": [
          {
            "hooks": [
              {
                "type": "command",
                "command": "<program> hook gemini",
                "timeout": 11000
              }
            ]
          }
        ],
        "BeforeAgent": [
          {
            "hooks": [
              {
                "type": "command",
                "command": "<program> hook gemini",
                "timeout": 6000
              }
            ]
          }
        ],
        "BeforeTool": [
          {
            "matcher": ".*agentmem.*snapshot",
            "hooks": [
              {
                "type": "command",
                "command": "<program> hook gemini",
                "timeout": 4000
              }
            ]
          }
        ],
        "AfterTool": [
          {
            "hooks": [
              {
                "type": "command",
                "command": "<program> hook gemini",
                "timeout": 4000
              }
            ]
          }
        ],
        "AfterAgent": [
          {
            "hooks": [
              {
                "type": "command",
                "command": "<program> hook gemini",
                "timeout": 11000
              }
            ]
          }
        ],
        "PreCompress": [
          {
            "hooks": [
              {
                "type": "command",
                "command": "<program> hook gemini",
                "timeout": 21000
              }
            ]
          }
        ],
        "SessionEnd": [
          {
            "hooks": [
              {
                "type": "command",
                "command": "<program> hook gemini",
                "timeout": 3000
              }
            ]
          }
        ]
      },
      "mcpServers": {
        "agentmem": {
          "command": "<program>",
          "args": [
            "mcp"
          ]
        }
      }
    }
  <home>/.local/state/agentmem/registry.json: '{"workspaces": ["<home>/agentmem"], "projects": {"git.example.com/shop/payments": "<home>/agentmem"}}'
  <project>/.git/info/exclude: ''
opencode:
  <home>/.local/state/agentmem/registry.json: '{"workspaces": ["<home>/agentmem"], "projects": {"git.example.com/shop/payments": "<home>/agentmem"}}'
  <project>/.git/info/exclude: |
    # agentmem connect
    /.opencode/plugins/agentmem.js
  <project>/.opencode/plugins/agentmem.js: |
    // Written by `agentmem connect opencode`, which overwrites it. `agentmem disconnect opencode` removes it.
    import { spawn, spawnSync } from "node:child_process"

    const HOOK = ["<program>", "hook", "opencode"]
    const MCP = ["<program>", "mcp", "--workspace", "<home>/agentmem"]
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
opencode --global:
  <home>/.config/opencode/plugins/agentmem.js: |
    // Written by `agentmem connect opencode`, which overwrites it. `agentmem disconnect opencode` removes it.
    import { spawn, spawnSync } from "node:child_process"

    const HOOK = ["<program>", "hook", "opencode"]
    const MCP = ["<program>", "mcp"]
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
  <home>/.local/state/agentmem/registry.json: '{"workspaces": ["<home>/agentmem"], "projects": {"git.example.com/shop/payments": "<home>/agentmem"}}'
  <project>/.git/info/exclude: ''

"""What each client sends to a hook as its agent works, and how it reads the reply.

`Agent` behaves as Claude Code does. Another client overrides what differs, and is named in `AGENTS`.
"""

import json
from dataclasses import dataclass
from pathlib import Path

from tests import databases, transcripts
from tests.transcripts import TIME, WRITERS


@dataclass
class Outcome:
    """Of a tool call: the context that came around it, and a guard's verdict."""

    text: str = ""
    decision: str = ""
    reason: str = ""


class Agent:
    client = "claude-code"
    can_ask = True  # if not, a guard that asks denies
    keeps_start_text = False  # through a compaction
    shell_tool = "Bash"
    on_start, on_prompt, on_stop, on_compact = "SessionStart", "UserPromptSubmit", "Stop", "PreCompact"
    on_call, on_result, on_failure = "PreToolUse", "PostToolUse", "PostToolUseFailure"

    def __init__(self, hook, folder, file, session="talk-1"):
        """`hook` takes a client's name, an event and options, and gives the reply."""
        self.hook, self.folder, self.session = hook, folder, session
        self.transcript = self.new_transcript(file)

    # The form of its events and of our replies

    def new_transcript(self, file):
        return WRITERS[self.client](file, self.folder, self.session)

    def send(self, name, **fields):
        common = {"session_id": self.session, "cwd": str(self.folder), "transcript_path": str(self.transcript.file)}
        return self.hook(self.client, {"hook_event_name": name} | common | fields)

    def shell_call(self, command):
        return {"tool_name": self.shell_tool, "tool_input": {"command": command}}

    def edit_call(self, path):
        return {"tool_name": "Write", "tool_input": {"file_path": path}}

    def result(self, output):
        return {"tool_response": {"stdout": output}}

    def failure(self, output):
        return {"error": f"Exit code 2\n{output}"}

    def context_in(self, reply):
        return reply.get("hookSpecificOutput", {}).get("additionalContext", "")

    def verdict_in(self, reply):
        output = reply.get("hookSpecificOutput", {})
        return output.get("permissionDecision", ""), output.get("permissionDecisionReason", "")

    # What happens in a conversation. Each gives what has reached the model by then.

    def starts(self):
        return self.context_in(self.send(self.on_start, source="startup"))

    def is_asked(self, prompt):
        return self.context_in(self.send(self.on_prompt, prompt=prompt))

    def runs(self, command, output="", failed=False):
        return self.calls(self.shell_call(command), output, failed)

    def edits(self, file):
        return self.calls(self.edit_call(str(self.folder / file)))

    def calls(self, call, output="", failed=False):
        before = self.send(self.on_call, **call)
        outcome = Outcome(self.context_in(before), *self.verdict_in(before))
        if outcome.decision:
            return outcome
        name, fields = (self.on_failure, self.failure(output)) if failed else (self.on_result, self.result(output))
        return Outcome(outcome.text + self.context_in(self.send(name, **call, **fields)))

    def stops(self):
        return self.send(self.on_stop)

    def compacts(self):
        assert self.send(self.on_compact, trigger="manual") == {}
        return self.goes_on_after_compaction()

    def goes_on_after_compaction(self):
        return self.context_in(self.send(self.on_start, source="compact"))


class Codex(Agent):
    client = "codex"
    can_ask = False
    on_failure = "PostToolUse"

    def edit_call(self, path):
        patch = f"*** Begin Patch\n*** Add File: {path}\n+x\n*** End Patch"
        return {"tool_name": "apply_patch", "tool_input": {"command": patch}}

    def result(self, output):
        return {"tool_response": output}

    failure = result

    def goes_on_after_compaction(self):
        return self.context_in(self.send(self.on_start, source="resume")) + super().goes_on_after_compaction()


class Gemini(Agent):
    client = "gemini"
    can_ask = False
    shell_tool = "run_shell_command"
    on_prompt, on_stop, on_compact = "BeforeAgent", "AfterAgent", "PreCompress"
    on_call, on_result, on_failure = "BeforeTool", "AfterTool", "AfterTool"

    def edit_call(self, path):
        return {"tool_name": "write_file", "tool_input": {"file_path": path}}

    def result(self, output):
        return {"tool_response": {"llmContent": f"Output: {output}"}}

    def failure(self, output):
        return self.result(f"{output}\nExit Code: 2")

    def verdict_in(self, reply):
        return reply.get("decision", ""), reply.get("reason", "")

    def goes_on_after_compaction(self):
        self.transcript.compress()
        return self.runs("ls").text


class Opencode(Agent):
    """As our plugin speaks for it."""

    client = "opencode"
    can_ask = False
    shell_tool = "bash"

    def send(self, name, **fields):
        conversation = self.transcript.export if name in (self.on_stop, self.on_compact) else {}
        common = {"session_id": self.session, "cwd": str(self.folder)}
        return self.hook(self.client, {"hook_event_name": name} | common | conversation | fields)

    def edit_call(self, path):
        return {"tool_name": "write", "tool_input": {"filePath": path}}


class Cursor(Agent):
    client = "cursor"
    can_ask = False
    keeps_start_text = True
    shell_tool = "Shell"
    on_start, on_prompt, on_stop, on_compact = "sessionStart", "beforeSubmitPrompt", "stop", "preCompact"
    on_call, on_result, on_failure = "preToolUse", "postToolUse", "postToolUseFailure"

    def new_transcript(self, file):
        return transcripts.Cursor(file, self.folder)

    def send(self, name, **fields):
        common = {"conversation_id": self.session, "cursor_version": "3.0", "workspace_roots": [str(self.folder)]}
        common |= {"cwd": "", "transcript_path": str(self.transcript.file)}
        return self.hook(self.client, {"hook_event_name": name} | common | fields)

    def result(self, output):
        return {"tool_output": json.dumps({"exitCode": 0, "stdout": output})}

    def failure(self, output):
        return {"error_message": output, "failure_type": "error"}

    def context_in(self, reply):
        return reply.get("additional_context", "")

    def verdict_in(self, reply):
        return reply.get("permission", ""), reply.get("agent_message", "")

    def goes_on_after_compaction(self):
        return self.runs("ls").text


class Copilot(Agent):
    client = "copilot"
    on_failure = "PostToolUse"

    def new_transcript(self, file):
        file = Path.home() / ".copilot/session-state" / self.session / "events.jsonl"
        return transcripts.Copilot(file, self.folder, self.session)

    def send(self, name, **fields):
        common = {"session_id": self.session, "timestamp": TIME, "cwd": str(self.folder)}
        if name in (self.on_stop, self.on_compact):
            common["transcript_path"] = str(self.transcript.file)
        return self.hook(self.client, {"hook_event_name": name} | common | fields)

    def edit_call(self, path):
        return {"tool_name": "Edit", "tool_input": f"*** Begin Patch\n*** Add File: {path}\n+x\n*** End Patch"}

    def result(self, output, code=0):
        return {"tool_result": {"text_result_for_llm": f"{output}\n<shellId: 0 completed with exit code {code}>"}}

    def failure(self, output):
        return self.result(output, code=2)

    def context_in(self, reply):
        return reply.get("additionalContext", "")

    def compacts(self):
        self.send(self.on_compact, trigger="auto")
        self.transcript.event("session.compaction_complete", success=False)
        assert self.runs("ls").text == ""
        self.transcript.event("session.compaction_complete", success=True)
        return self.runs("ls").text


class CopilotInVsCode(Agent):
    client = "copilot"
    shell_tool = "run_in_terminal"
    on_failure = "PostToolUse"

    def new_transcript(self, file):
        return transcripts.Copilot(file.parent / "transcripts" / file.name, self.folder, self.session)

    def send(self, name, **fields):
        return super().send(name, timestamp=TIME, **fields)

    def edit_call(self, path):
        return {"tool_name": "multi_replace_string_in_file", "tool_input": {"replacements": [{"filePath": path}]}}

    result = failure = Codex.result
    goes_on_after_compaction = Cursor.goes_on_after_compaction


class CodeBuddy(Agent):
    client = "codebuddy"
    can_ask = False
    on_failure = "PostToolUse"

    def result(self, output):
        return {"tool_response": {"exitCode": 0}}

    def failure(self, output):
        return {"tool_response": {"exitCode": 2, "is_error": True, "error": output}}

    def compacts(self):
        return self.goes_on_after_compaction()  # in the middle of a turn, no event comes before


class OpenClaw(Agent):
    """As our plugin speaks for it. The hook finds the conversation in the client's database."""

    client = "openclaw"
    shell_tool, edit_tool = "exec", "write"

    def new_transcript(self, file):
        return databases.OpenClaw(self.folder, self.session)

    def send(self, name, **fields):
        common = {"session_id": self.session, "cwd": str(self.folder)}
        return self.hook(self.client, {"hook_event_name": name} | common | fields)

    def edit_call(self, path):
        return {"tool_name": self.edit_tool, "tool_input": {"path": path}}


class Hermes(OpenClaw):
    client = "hermes"
    shell_tool, edit_tool = "terminal", "write_file"

    def new_transcript(self, file):
        return databases.Hermes(self.folder, self.session)


AGENTS = {
    "claude-code": Agent,
    "codex": Codex,
    "gemini": Gemini,
    "opencode": Opencode,
    "cursor": Cursor,
    "copilot": Copilot,
    "copilot-in-vs-code": CopilotInVsCode,
    "codebuddy": CodeBuddy,
    "openclaw": OpenClaw,
    "hermes": Hermes,
}

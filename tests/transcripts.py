"""Small transcripts in each client's own shape, written through the same few verbs."""

import json
from itertools import count

TIME = "2026-02-02T10:00:00Z"
MILLISECONDS = 1770026400000  # the same time, since 1970


class Transcript:
    def __init__(self, file, cwd="/nowhere", session="talk-1"):
        self.file, self.cwd, self.session, self._ids = file, str(cwd), session, count(1)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("")
        self.begin()

    def begin(self):
        pass

    def add(self, record):
        with self.file.open("a", encoding="utf-8") as stream:
            stream.write(json.dumps(record) + "\n")
        return self

    def next_id(self):
        return f"id-{next(self._ids)}"

    def story(self):
        self.user("Get the refund tests passing.")
        self.plan({"Run the tests": "completed", "Document the fix": "pending"})
        self.run("make refunds", "error: QUEUE is not set", failed=True)
        self.run("QUEUE=test make refunds", "4 passed")
        self.edit(f"{self.cwd}/refunds.py")
        return self.assistant("We decided to keep the test queue. All four pass.")


class Claude(Transcript):
    def line(self, role, content, usage=None, **more):
        message = {"role": role, "content": content, "usage": usage}
        about = {"sessionId": self.session, "cwd": self.cwd, "uuid": self.next_id(), "timestamp": TIME}
        return self.add({"type": role, "message": message, **about, **more})

    def user(self, text, **more):
        return self.line("user", text, **more)

    def assistant(self, text, tokens=1000):
        usage = {"input_tokens": 10, "cache_read_input_tokens": tokens - 30, "output_tokens": 20}
        return self.line("assistant", [{"type": "text", "text": text}], usage)

    def tool(self, name, given, output="done", failed=False, **more):
        """With an output of None, the call is still running."""
        call = self.next_id()
        self.line("assistant", [{"type": "tool_use", "id": call, "name": name, "input": given}])
        result = {"type": "tool_result", "tool_use_id": call, "content": output, "is_error": failed}
        return self if output is None else self.line("user", [result], **more)

    def run(self, command, output, failed=False):
        return self.tool("Bash", {"command": command}, output, failed)

    def edit(self, path):
        return self.tool("Write", {"file_path": path, "content": "..."})

    def plan(self, steps):
        return self.tool("TodoWrite", {"todos": [{"content": step, "status": now} for step, now in steps.items()]})


class Codex(Transcript):
    def begin(self):
        self.line("session_meta", id=self.session, cwd=self.cwd)

    def line(self, kind, **payload):
        return self.add({"timestamp": TIME, "type": kind, "payload": payload})

    def item(self, kind, **item):
        return self.line("event_msg", type="item_completed", item={"type": kind, "id": self.next_id(), **item})

    def user(self, text):
        self.line("response_item", type="message", role="user", content=[{"type": "input_text", "text": text}])
        return self.item("UserMessage", content=[{"type": "text", "text": text}])

    def assistant(self, text, tokens=1000):
        self.item("AgentMessage", content=[{"type": "Text", "text": text}])
        usage = {"last_token_usage": {"total_tokens": tokens}, "model_context_window": 200_000}
        return self.line("event_msg", type="token_count", info=usage)

    def run(self, command, output, failed=False):
        return self.item(
            "CommandExecution", command=["bash", "-lc", command], aggregated_output=output, exit_code=int(failed)
        )

    def edit(self, path):
        return self.item("FileChange", changes={path: {"type": "add"}}, status="completed")

    def plan(self, steps):
        listed = ",".join(f"{{step:{json.dumps(step)},status:'{now}'}}" for step, now in steps.items())
        source = f"await tools.update_plan({{plan:[{listed}]}})"
        return self.line("response_item", type="custom_tool_call", name="exec", call_id=self.next_id(), input=source)


class Gemini(Transcript):
    def begin(self):
        self.add({"sessionId": self.session, "projectHash": "0" * 64, "kind": "main"})

    def user(self, text):
        return self.add({"id": self.next_id(), "timestamp": TIME, "type": "user", "content": [{"text": text}]})

    def assistant(self, text, tokens=1000):
        reply = {"id": self.next_id(), "timestamp": TIME, "type": "gemini", "content": text}
        return self.add(reply).add(reply | {"tokens": {"total": tokens}}).add({"$set": {"lastUpdated": TIME}})

    def tool(self, name, given, output="done"):
        reply, call = {"id": self.next_id(), "type": "gemini"}, {"id": self.next_id(), "name": name, "args": given}
        result = [{"functionResponse": {"response": {"output": output}}}]
        self.add(reply | {"toolCalls": [call | {"status": "scheduled"}]})
        return self.add(reply | {"toolCalls": [call | {"status": "success", "result": result}]})

    def run(self, command, output, failed=False):
        status = "Exit Code: 1\n" * failed
        wrapped = f"<untrusted_context>\nOutput: {output}\n{status}Process Group PGID: 7\n</untrusted_context>"
        return self.tool("run_shell_command", {"command": command}, wrapped)

    def edit(self, path):
        return self.tool("write_file", {"file_path": path})

    def plan(self, steps):
        return self.tool(
            "write_todos", {"todos": [{"description": step, "status": now} for step, now in steps.items()]}
        )

    def compress(self):
        self.user("<state_snapshot>A summary.</state_snapshot>")
        self.add(
            {
                "id": self.next_id(),
                "type": "gemini",
                "content": [{"text": "Got it. Thanks for the additional context!"}],
            }
        )
        return self.add({"$patch": {"removeIds": ["id-1"]}})


class Opencode(Transcript):
    def begin(self):
        self.export = {"info": {"id": self.session, "directory": self.cwd}, "messages": []}

    def part(self, role, part, **info):
        about = {"role": role, "time": {"created": MILLISECONDS}, **info}
        self.export["messages"].append({"info": about, "parts": [{"id": self.next_id(), **part}]})
        self.file.write_text(json.dumps(self.export, indent=2))
        return self

    def user(self, text, **more):
        return self.part("user", {"type": "text", "text": text, **more}, summary={"diffs": []})

    def assistant(self, text, tokens=1000, **info):
        return self.part("assistant", {"type": "text", "text": text}, tokens={"total": tokens}, **info)

    def tool(self, name, given, output="done", **metadata):
        state = {"status": "completed", "input": given, "output": output, "metadata": metadata}
        return self.part("assistant", {"type": "tool", "tool": name, "state": state})

    def run(self, command, output, failed=False):
        return self.tool("bash", {"command": command}, output, exit=int(failed))

    def edit(self, path):
        return self.tool("write", {"filePath": path})

    def plan(self, steps):
        return self.tool("todowrite", {"todos": [{"content": step, "status": now} for step, now in steps.items()]})


class Copilot(Transcript):
    def begin(self):
        self.event("session.start", sessionId=self.session, context={"cwd": self.cwd})

    def event(self, kind, **data):
        return self.add({"type": kind, "data": data, "id": self.next_id(), "timestamp": TIME})

    def user(self, text, **more):
        return self.event("user.message", content=text, transformedContent=f"<current_datetime/>\n\n{text}", **more)

    def assistant(self, text, tokens=1000):
        usage = {"inputTokens": tokens - 20, "outputTokens": 20, "maxPromptTokens": 200_000}
        return self.event("session.usage_record", usage=usage).event("assistant.message", content=text)

    def tool(self, name, given, output="done", failed=False):
        call = self.next_id()
        self.event("tool.execution_start", toolCallId=call, toolName=name, arguments=given)
        outcome = {"error": {"message": output}} if failed else {"result": {"content": output}}
        return self.event("tool.execution_complete", toolCallId=call, success=not failed, **outcome)

    def run(self, command, output, failed=False):
        return self.tool("bash", {"command": command}, f"{output}\n<shellId: 0 completed with exit code {int(failed)}>")

    def edit(self, path):
        return self.tool("create", {"path": path, "file_text": "..."})

    def plan(self, steps):
        return self.tool("manage_todo_list", {"todoList": [{"title": s, "status": now} for s, now in steps.items()]})


class CodeBuddy(Transcript):
    def line(self, kind, **fields):
        about = {"id": self.next_id(), "timestamp": MILLISECONDS, "sessionId": self.session, "cwd": self.cwd}
        return self.add({"type": kind, **about, **fields})

    def user(self, text, **notes):
        return self.line("message", role="user", content=[{"type": "input_text", "text": text}], providerData=notes)

    def assistant(self, text, tokens=1000):
        content = [{"type": "output_text", "text": text}]
        return self.line("message", role="assistant", content=content, message={"usage": {"total_tokens": tokens}})

    def tool(self, name, given, output="done"):
        call = self.next_id()
        self.line("function_call", callId=call, name=name, arguments=json.dumps(given))
        return self.line("function_call_result", callId=call, status="completed", output={"text": output})

    def run(self, command, output, failed=False):
        report = f"Command: {command}\nStdout: {output}\nStderr: (empty)\nExit Code: {int(failed)}\nSignal: (none)"
        return self.tool("Bash", {"command": command}, report)

    edit, plan = Claude.edit, Claude.plan


class Cursor(Transcript):
    """It records no results and no usage, and so is not among `WRITERS`."""

    def line(self, role, block):
        return self.add({"role": role, "message": {"content": [block]}})

    def user(self, text, attached=""):
        time = "<timestamp>Monday, Feb 2, 2026, 3:30 PM (UTC+5:30)</timestamp>"
        return self.line("user", {"type": "text", "text": f"{attached}{time}\n<user_query>\n{text}\n</user_query>"})

    def assistant(self, text):
        return self.line("assistant", {"type": "text", "text": f"{text}\n\n[REDACTED]"})

    def tool(self, name, given):
        return self.line("assistant", {"type": "tool_use", "name": name, "input": given})

    def run(self, command, output, failed=False):
        return self.tool("Shell", {"command": command})

    def edit(self, path):
        return self.tool("StrReplace", {"path": path})

    plan = Claude.plan


WRITERS = {
    "claude-code": Claude,
    "codex": Codex,
    "gemini": Gemini,
    "opencode": Opencode,
    "copilot": Copilot,
    "codebuddy": CodeBuddy,
}

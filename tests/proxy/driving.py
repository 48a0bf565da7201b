"""The real proxy process, and chats that reach it through the vendors' own SDKs."""

import subprocess
import sys
import time

from agentmem_cli.capture import sessions

KEY = "sk-dummy-credential"
APIS = ("messages", "chat", "responses")
PATHS = {"messages": "/v1/messages", "chat": "/v1/chat/completions", "responses": "/v1/responses"}
TOOLS = [{"type": "function", "name": "Bash"}]


def proxy_command(anthropic, openai):
    """Both upstreams are always named, so that no test can reach a vendor."""
    upstreams = ["--anthropic-upstream", anthropic, "--openai-upstream", openai]
    return [sys.executable, "-m", "agentmem_cli", "proxy", "--port", "0", *upstreams]


class Proxy:
    def __init__(self, command, log, **options):
        self._log = log
        with log.open("a") as stream:
            self.process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=stream, text=True, **options)
        name, _, self.url = self.process.stdout.readline().strip().partition("=")
        assert self.url, self.log
        if name == "HTTPS_PROXY":
            self.bundle = self.process.stdout.readline().strip().partition("=")[2]

    @property
    def log(self):
        return self._log.read_text()

    def stop(self):
        self.process.terminate()
        assert self.process.wait(60) == 0, self.log
        self.process.stdout.close()


class Chat:
    """Keeps its history as a client does: without anything that the proxy added."""

    def __init__(self, api, url, **options):
        self.api, self.url, self.options, self.history = api, url, options, []

    def say(self, prompt, stream=False):
        return "".join(self.words(prompt, stream))

    def words(self, prompt, stream=True):
        history, said = [*self.history, {"role": "user", "content": prompt}], []
        for word in getattr(self, f"_{self.api}")(history, stream):
            said.append(word)
            yield word
        self.history = [*history, {"role": "assistant", "content": "".join(said)}]

    def _client(self, sdk, name, path):
        return getattr(sdk, name)(base_url=self.url + path, api_key=KEY, max_retries=0, timeout=30)

    def _messages(self, history, stream):
        import anthropic

        with self._client(anthropic, "Anthropic", "") as client:
            reply = client.messages.create(model="m", max_tokens=99, messages=history, stream=stream, **self.options)
            if stream:
                yield from (event.delta.text for event in reply if event.type == "content_block_delta")
            else:
                yield reply.content[0].text

    def _chat(self, history, stream):
        import openai

        with self._client(openai, "OpenAI", "/v1") as client:
            reply = client.chat.completions.create(model="m", messages=history, stream=stream, **self.options)
            if stream:
                yield from (choice.delta.content or "" for chunk in reply for choice in chunk.choices)
            else:
                yield reply.choices[0].message.content

    def _responses(self, history, stream):
        import openai

        with self._client(openai, "OpenAI", "/v1") as client:
            reply = client.responses.create(model="m", input=history, stream=stream, **self.options)
            if stream:
                yield from (event.delta for event in reply if event.type == "response.output_text.delta")
            else:
                yield reply.output_text


def recorded(memory):
    """Each session's messages, by its id."""
    found = memory.list(kinds="session", all_projects=True)
    return {asset.fields["session"]: [turn.message for turn in sessions.parse(asset.text)] for asset in found}


def said(memory):
    """Each session's texts, in an order that does not depend on ids."""
    return sorted([message.text for message in messages] for messages in recorded(memory).values())


def eventually(check):
    deadline = time.monotonic() + 30
    while not (result := check()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return result

"""What a model gives back, and the ways in which asking it can fail."""

from typing import Any, NamedTuple

from agentmem_cli.errors import AgentmemError
from agentmem_cli.workspace.redaction import redact
from agentmem_cli.workspace.text import one_line

Schema = dict[str, Any] | None

# A model's client may be pointed at agentmem's own proxy, which must neither equip nor record these calls.
NO_MEMORY = {"x-agentmem-memory": "off"}
CUT_OFF = "its answer was cut off by the output limit: raise llm.output_tokens, or lower llm.batch_tokens"
ALL_THINKING = "it spent its whole output on thinking: raise llm.output_tokens, or turn its thinking off"


class ModelError(AgentmemError):
    def __init__(self, reason: str, is_passing: bool = False, wait: float = 0) -> None:
        super().__init__(f"the model failed: {one_line(redact(reason), 200)}")
        self.is_passing, self.wait = is_passing, wait  # whether another try may work, and how soon


class CapError(AgentmemError):
    """The model has been used as much as it may be, in this run or on this day."""


class Reply(NamedTuple):
    text: str
    input_tokens: int = 0
    output_tokens: int = 0
    is_cut_off: bool = False

    def answer(self) -> str:
        """The text after any thinking. Raises ModelError if the model never finished it."""
        text = self.text.rpartition("</think>")[2]
        if text.lstrip().startswith("<think>") or (not text.strip() and (self.is_cut_off or self.text.strip())):
            raise ModelError(ALL_THINKING)
        if self.is_cut_off:
            raise ModelError(CUT_OFF)
        return text

"""Text to unit vectors: a local ONNX model, or an OpenAI-compatible endpoint."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from agentmem_cli.errors import AgentmemError, needs_extra

with needs_extra("semantic"):
    import numpy as np
    from numpy.typing import NDArray

Vectors = NDArray[np.float32]

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
LONGEST_INPUT = 256  # tokens


class Embedder(Protocol):
    def embed(self, texts: Sequence[str]) -> Vectors:
        """One unit vector per text."""


def download(model: str) -> Path:
    """Fetch a model from Hugging Face, unless it is cached. Nothing else in agentmem downloads."""
    with needs_extra("semantic"):
        from huggingface_hub import hf_hub_download
        from huggingface_hub.errors import EntryNotFoundError

    for offline in (True, False):
        for weights in WEIGHTS:
            try:
                hf_hub_download(model, weights, local_files_only=offline)
                return Path(hf_hub_download(model, "tokenizer.json", local_files_only=offline)).parent
            except EntryNotFoundError:
                continue
            except Exception as error:  # the hub client lets its HTTP library's errors through
                raise AgentmemError(f"could not download {model}: {str(error).splitlines()[0]}") from error
    raise AgentmemError(f"found no ONNX weights for {model}: check the network, or set embeddings.model to a folder")


class LocalModel:
    def __init__(self, folder: Path) -> None:
        with needs_extra("semantic"):
            import onnxruntime
            from tokenizers import Tokenizer

        weights = next((folder / name for name in WEIGHTS if (folder / name).is_file()), None)
        if weights is None or not (folder / "tokenizer.json").is_file():
            raise AgentmemError(f"{folder} holds no ONNX model and tokenizer.json: run `agentmem index --semantic`")
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        onnxruntime.disable_telemetry_events()
        try:
            self._session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
            self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        except Exception as error:  # both libraries raise bare exceptions
            raise AgentmemError(f"the model in {folder} is damaged: remove it, and run `index --semantic`") from error
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(LONGEST_INPUT)
        self._inputs = {entry.name for entry in self._session.get_inputs()}

    def embed(self, texts: Sequence[str]) -> Vectors:
        # One at a time: in a quantised model a text's vector would depend on the rest of its batch.
        return _unit(np.array([self._mean_of_tokens(text) for text in texts], dtype=np.float32))

    def _mean_of_tokens(self, text: str) -> Vectors:
        ids = np.array([self._tokenizer.encode(text).ids], dtype=np.int64)
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        states: Vectors = self._session.run(None, {name: feed[name] for name in self._inputs})[0][0]
        return states.mean(axis=0) if states.ndim > 1 else states


class Endpoint:
    def __init__(self, url: str, model: str, key: str = "", timeout: float = 30) -> None:
        self._url, self._model, self._timeout = url.rstrip("/") + "/embeddings", model, timeout
        self._headers = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {key}"} if key else {})

    def embed(self, texts: Sequence[str]) -> Vectors:
        # Not the openai SDK: importing it takes longer than a prompt hook may.
        from http.client import HTTPException
        from urllib.request import Request, urlopen

        body = json.dumps({"model": self._model, "input": list(texts)}).encode()
        try:
            with urlopen(Request(self._url, body, self._headers), timeout=self._timeout) as reply:
                rows = {row["index"]: row["embedding"] for row in json.load(reply)["data"]}
            return _unit(np.array([rows[index] for index in range(len(texts))], dtype=np.float32))
        except (OSError, HTTPException, ValueError, KeyError, TypeError) as error:
            raise AgentmemError(f"the embeddings endpoint failed ({error}): check embeddings.url") from error


def _unit(vectors: Vectors) -> Vectors:
    if not len(vectors):
        return vectors
    unit: Vectors = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), np.float32(1e-9))
    return unit

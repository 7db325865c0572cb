"""An embedding model in ONNX, laid out as sentence-transformers has it."""

import hashlib
import json
import os
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from doxa.errors import BadInput, NotFound
from doxa.features.search.passages import well_formed
from doxa.settings import Settings

_GRAPHS = "onnx/model.onnx", "model.onnx"
_TOKENIZER = "tokenizer.json"
_POOLING, _PROMPTS = "1_Pooling/config.json", "config_sentence_transformers.json"
_LENGTHS = {
    "sentence_bert_config.json": "max_seq_length",
    "tokenizer_config.json": "model_max_length",
}
_FILES = [*_GRAPHS, *(f"{g}_data" for g in _GRAPHS), _TOKENIZER, _POOLING, _PROMPTS, *_LENGTHS]
_CHARACTERS_PER_TOKEN = 16
"""More than any text needs. What follows is not even tokenized."""


class Model:
    def __init__(self, folder: Path, most_tokens: int) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Or it would report to its makers.
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        lengths = (_config(folder / file).get(key) for file, key in _LENGTHS.items())
        tokens = int(min([most_tokens, *filter(None, lengths)]))
        self.characters = tokens * _CHARACTERS_PER_TOKEN
        self.fingerprint = _fingerprint(folder, tokens)
        tokenizer = Tokenizer.from_file(folder / _TOKENIZER)
        tokenizer.padding, tokenizer.truncation = None, Truncation(tokens)
        self._tokenizer = tokenizer.compile()
        self._pooling = _config(folder / _POOLING)
        self._prompts: dict[str, str] = _config(folder / _PROMPTS).get("prompts") or {}

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(
            _graph_in(folder), options, ["CPUExecutionProvider"]
        )
        self._inputs = [given.name for given in self._session.get_inputs()]
        outputs = [made.name for made in self._session.get_outputs()]
        self._output = "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]
        self.of_passage("a " * tokens)  # So that a model which cannot do the work fails now.

    def of_question(self, text: str) -> bytes:
        return self._embed(self._prompts.get("query", ""), text)

    def of_passage(self, text: str) -> bytes:
        return self._embed(self._prompts.get("document") or self._prompts.get("passage", ""), text)

    def _embed(self, prompt: str, text: str) -> bytes:
        """A signed byte for each dimension. One text at a time, because in a batch its vector
        would depend on the others, which may be hidden."""
        encoding = self._tokenizer.encode(prompt + well_formed(text[: self.characters]))
        ids = np.array([encoding.ids or [0]], np.int64)
        inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        [[states]] = self._session.run([self._output], {n: inputs[n] for n in self._inputs})
        vector = np.nan_to_num(self._pooled(states))
        step = np.abs(vector).max() / 127 or 1
        return bytes(np.rint(vector / step).astype(np.int8))

    def _pooled(self, states: Any) -> Any:
        if states.ndim == 1:
            return states
        mode = self._pooling.get("pooling_mode")
        if mode == "cls" or self._pooling.get("pooling_mode_cls_token"):
            return states[0]
        if mode == "lasttoken" or self._pooling.get("pooling_mode_lasttoken"):
            return states[-1]
        return states.mean(axis=0)


def load(settings: Settings) -> Model:
    name = settings.embedding_model
    try:
        import_module("doxa.features.search.recall.cosines")  # Readers will need its library.
        folder = _folder_of(name)
        if not _is_complete(folder):
            raise FileNotFoundError(f"It needs {_TOKENIZER}, and {' or '.join(_GRAPHS)}")
        return Model(folder, settings.embedding_tokens)
    except ImportError as error:
        raise NotFound(
            "no-embeddings", f"DOXA_EMBEDDING_MODEL needs the extra `doxa[embeddings]`: {error}"
        ) from None
    except Exception as error:  # The libraries' errors have no other base in common.
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        raise BadInput(
            "bad-model",
            f"Cannot load DOXA_EMBEDDING_MODEL={name}: {cause}. Name a folder or a model on the "
            "Hugging Face hub that has ONNX weights, such as Xenova/all-MiniLM-L6-v2.",
        ) from None


def _folder_of(name: str) -> Path:
    """A model that was fetched once is not looked for again, so a start needs no network."""
    if (folder := Path(name).expanduser()).is_dir():
        return folder
    if name.startswith(("/", ".", "~")):
        raise FileNotFoundError("There is no such folder")
    from huggingface_hub import snapshot_download

    with suppress(OSError):
        kept = Path(snapshot_download(name, allow_patterns=_FILES, local_files_only=True))
        if _is_complete(kept):
            return kept
    return Path(snapshot_download(name, allow_patterns=_FILES))


def _is_complete(folder: Path) -> bool:
    return bool(_graph_in(folder)) and (folder / _TOKENIZER).is_file()


def _graph_in(folder: Path) -> Path | None:
    return next((folder / name for name in _GRAPHS if (folder / name).is_file()), None)


def _config(file: Path) -> dict[str, Any]:
    return dict(json.loads(file.read_bytes())) if file.is_file() else {}


def _fingerprint(folder: Path, tokens: int) -> str:
    """Of all that a vector depends on."""
    digest = hashlib.sha256(str(tokens).encode())
    for path in filter(Path.is_file, (folder / name for name in _FILES)):
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()

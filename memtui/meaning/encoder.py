"""Run a BERT sentence-transformers model with NumPy.

The sentence-transformers library gives the same vectors, but it brings PyTorch: over a gigabyte to install,
and many seconds of imports before each search.
"""

from __future__ import annotations

import json
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open
from tokenizers import Tokenizer, Truncation

from memtui.errors import BadInput

Vectors = NDArray[np.float32]

_MOST_TOKENS = 128
_WORDS = "embeddings.word_embeddings.weight"


class Encoder:
    def __init__(self, folder: Path) -> None:
        try:
            config = json.loads((folder / "config.json").read_bytes())
            pooling = json.loads((folder / "1_Pooling" / "config.json").read_bytes())
            if (config["model_type"], config["hidden_act"]) != ("bert", "gelu"):
                raise ValueError(f"it is a {config['model_type']} model, and only BERT models are supported")
            if not (pooling.get("pooling_mode_mean_tokens") or pooling.get("pooling_mode") == "mean"):
                raise ValueError("only models with mean pooling are supported")
            self._layers, self._heads = config["num_hidden_layers"], config["num_attention_heads"]
            self._epsilon, self.size = config["layer_norm_eps"], int(config["hidden_size"])
            self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
            file: Any = safe_open(folder / "model.safetensors", "np")
            # The table of words is most of the file, and a text needs a few of its rows.
            self._words = file.get_slice(_WORDS)
            names = set(file.keys()) - {_WORDS}
            self._weights: dict[str, Vectors] = {
                name: file.get_tensor(name).astype(np.float32, copy=False) for name in names
            }
        except Exception as error:  # both libraries raise a bare Exception
            raise BadInput(f"{folder}: not a usable embedding model: {error}") from None

    def encode(self, texts: Sequence[str]) -> Vectors:
        """A vector of length 1 for each text, from its first 128 tokens."""
        cut = Truncation(_MOST_TOKENS)
        ids = [self._tokenizer.encode(text, padding=None, truncation=cut).ids for text in texts]
        if not ids:
            return np.zeros((0, self.size), np.float32)
        # The texts' tokens are rows of one matrix, so nothing is padded.
        starts = np.cumsum([len(own) for own in ids])[:-1]
        states = np.concatenate([self._embedded(own) for own in ids])
        for layer in range(self._layers):
            states = self._layer(f"encoder.layer.{layer}", states, starts)
        means = np.stack([own.mean(axis=0) for own in np.split(states, starts)])
        vectors: Vectors = means / np.linalg.norm(means, axis=1, keepdims=True)
        return vectors

    def _embedded(self, ids: Sequence[int]) -> Vectors:
        words = np.concatenate([self._words[id : id + 1] for id in ids])
        positions = self._weights["embeddings.position_embeddings.weight"][: len(ids)]
        kind = self._weights["embeddings.token_type_embeddings.weight"][0]
        return self._normalized("embeddings", words + positions + kind)

    def _layer(self, name: str, states: Vectors, starts: NDArray[np.int64]) -> Vectors:
        parts = (self._linear(f"{name}.attention.self.{part}", states) for part in ("query", "key", "value"))
        attended = np.concatenate(list(map(self._attention, *(np.split(part, starts) for part in parts))))
        output = f"{name}.attention.output"
        states = self._normalized(output, states + self._linear(f"{output}.dense", attended))
        inner = _gelu(self._linear(f"{name}.intermediate.dense", states))
        return self._normalized(f"{name}.output", states + self._linear(f"{name}.output.dense", inner))

    def _attention(self, *parts: Vectors) -> Vectors:
        query, key, value = (part.reshape(len(part), self._heads, -1).swapaxes(0, 1) for part in parts)
        scores = query @ key.swapaxes(1, 2) / math.sqrt(query.shape[-1])
        shares = np.exp(scores - scores.max(axis=-1, keepdims=True))
        mixed: Vectors = shares @ value / shares.sum(axis=-1, keepdims=True)
        return mixed.swapaxes(0, 1).reshape(-1, self.size)

    def _linear(self, name: str, states: Vectors) -> Vectors:
        product: Vectors = states @ self._weights[f"{name}.weight"].T
        return product + self._weights[f"{name}.bias"]

    def _normalized(self, name: str, states: Vectors) -> Vectors:
        centred = states - states.mean(axis=1, keepdims=True)
        scaled: Vectors = centred / np.sqrt(np.square(centred).mean(axis=1, keepdims=True) + self._epsilon)
        return scaled * self._weights[f"{name}.LayerNorm.weight"] + self._weights[f"{name}.LayerNorm.bias"]


def _gelu(x: Vectors) -> Vectors:
    """The usual approximation by tanh, since NumPy has no error function."""
    result: Vectors = 0.5 * x * (1 + np.tanh(math.sqrt(2 / math.pi) * x * (1 + 0.044715 * x * x)))
    return result

"""A tiny BERT model, in which the words of each line of `_ALIKE` have nearly one vector."""

import json

import pytest

from memtui import Memory
from tests.logs import ClaudeLog
from tests.support import write_config

_ALIKE = """
upload transfer
flaky unreliable
test check
invoice bill
rounding truncation
money cash
login signin
redirect forwarding
handler
token
duplicate
short brief
answers replies
keep
docstring annotations remarks
"""
_SIZE = 64
TASKS = {
    "upload": "the upload test is flaky",
    "invoice": "invoice rounding loses money",
    "login": "the login handler sends a duplicate token after a redirect",
}


def write_model(folder, seed=0):
    for library in ("huggingface_hub", "safetensors", "tokenizers"):
        pytest.importorskip(library, reason="needs the extra memtui[meaning]")
    import numpy as np
    from safetensors.numpy import save_file

    draw = np.random.default_rng(seed)
    words, rows = ["[UNK]"], [draw.normal(size=_SIZE) * 1e-4]
    for line in _ALIKE.strip().splitlines():
        centre = draw.normal(size=_SIZE)
        words += line.split()
        rows += [centre + draw.normal(size=_SIZE) / 10 for _ in line.split()]
    weights = {
        "embeddings.word_embeddings.weight": np.array(rows),
        "embeddings.position_embeddings.weight": np.zeros((128, _SIZE)),
        "embeddings.token_type_embeddings.weight": np.zeros((1, _SIZE)),
    }
    layer = "encoder.layer.0"
    for name in ("embeddings", f"{layer}.attention.output", f"{layer}.output"):
        weights |= {f"{name}.LayerNorm.weight": np.ones(_SIZE), f"{name}.LayerNorm.bias": np.zeros(_SIZE)}
    dense = ("attention.output.dense", "intermediate.dense", "output.dense")
    for name in (*dense, *(f"attention.self.{part}" for part in ("query", "key", "value"))):
        weights[f"{layer}.{name}.weight"] = draw.normal(size=(_SIZE, _SIZE)) / 200
        weights[f"{layer}.{name}.bias"] = np.zeros(_SIZE)
    (folder / "1_Pooling").mkdir(parents=True)
    save_file({name: value.astype("f4") for name, value in weights.items()}, folder / "model.safetensors")
    # So large an epsilon keeps an unknown word's vector near zero.
    sizes = {"hidden_size": _SIZE, "num_hidden_layers": 1, "num_attention_heads": 4, "layer_norm_eps": 0.1}
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "normalizer": {"type": "Lowercase"},
        "pre_tokenizer": {"type": "Whitespace"},
        "model": {"type": "WordLevel", "unk_token": "[UNK]", "vocab": {w: n for n, w in enumerate(words)}},
    }
    for file, content in {
        "config.json": {"model_type": "bert", "hidden_act": "gelu", **sizes},
        "1_Pooling/config.json": {"pooling_mode_mean_tokens": True},
        "tokenizer.json": tokenizer,
    }.items():
        (folder / file).write_text(json.dumps(content))
    return folder


def turn_on(folders, model):
    write_config(folders, f"[meaning]\nenabled = true\nmodel = '{model}'\n")


def log_task(folders, session, task):
    log = ClaudeLog(str(folders.project), session=session).prompt(task).edit(f"{session}.py")
    log.reply(f"Fixed it: {task}.").write(folders.claude)


@pytest.fixture
def model(tmp_path):
    return write_model(tmp_path / "model")


@pytest.fixture
def history(folders):
    for session, task in TASKS.items():
        log_task(folders, session, task)
    with Memory() as memory:
        memory.sync()


@pytest.fixture
def embedded(folders, history, model):
    turn_on(folders, model)
    with Memory() as memory:
        memory.meaning.update()
        yield memory

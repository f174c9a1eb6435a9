"""Where the embedding model's files are, and their download."""

from __future__ import annotations

import os
import threading
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from memtui.config import absolute
from memtui.errors import BadInput, MemtuiError
from memtui.store.atomic import make_private_dir
from memtui.store.formats import digest
from memtui.store.scope import Scope
from memtui.text.sanitize import one_line

if TYPE_CHECKING:
    from memtui.meaning.encoder import Encoder

NO_EXTRA = 'the extra is not installed; run `pip install ".[meaning]"` in memtui\'s clone'
# The weights come last, so a folder that has them is complete.
FILES = ("config.json", "1_Pooling/config.json", "tokenizer.json", "model.safetensors")
# Raise this when the embedded texts change, and every vector is made again.
_FORMAT = 1
_PUBLISHER = "sentence-transformers"
_FINGERPRINTED = 65_536
_loading = threading.Lock()


def names_a_folder(model: str) -> bool:
    return os.path.isabs(model) or model.startswith(("~", "."))


def has_extra() -> bool:
    return all(map(find_spec, ("huggingface_hub", "safetensors", "tokenizers")))


class ModelFiles:
    """A model that is named by its folder, or by its name on Hugging Face."""

    def __init__(self, scope: Scope, name: str) -> None:
        self.name = name
        self.is_folder = names_a_folder(name)
        self.repository = name if "/" in name else f"{_PUBLISHER}/{name}"
        self._downloads = scope.locations.home / "models"
        own = absolute(scope.locations.home / os.path.expanduser(name))
        self.folder: Path = own if self.is_folder else self._downloads / self.repository.replace("/", "--")

    def missing(self) -> str:
        """The first file that the folder lacks, or an empty string."""
        return next((file for file in FILES if not os.path.isfile(self.folder / file)), "")

    def fingerprint(self) -> int:
        """The same for the same weights, wherever they are."""
        with (self.folder / FILES[-1]).open("rb") as weights:
            size = weights.seek(0, os.SEEK_END)
            weights.seek(max(size - _FINGERPRINTED, 0))
            return digest(f"{_FORMAT} {size} ".encode() + weights.read())

    def load(self) -> Encoder:
        """The model, which a process loads once. Raises BadInput if it cannot be used."""
        with _loading:
            return _encoder(self.folder, self.fingerprint())

    def require_extra(self) -> None:
        if not has_extra():
            raise MemtuiError(NO_EXTRA)

    def needs_download(self) -> bool:
        return has_extra() and not self.is_folder and bool(self.missing())

    def prepare(self, *, quietly: bool = False) -> None:
        """Download the model if need be, and check that it loads. Only a user's request leads here."""
        self.require_extra()
        if self.needs_download():
            self._download(quietly)
        if missing := self.missing():
            raise BadInput(f"{self.folder}: not a sentence-transformers model, as it has no {missing}")
        self.load()

    def _download(self, quietly: bool) -> None:
        from huggingface_hub import hf_hub_download
        from huggingface_hub.utils.tqdm import disable_progress_bars

        if quietly:
            disable_progress_bars()
        make_private_dir(self._downloads.parent)
        make_private_dir(self._downloads)
        try:
            for file in FILES:
                hf_hub_download(self.repository, file, local_dir=self.folder)
        except Exception as error:  # its HTTP library's errors come through as they are
            cause = one_line(str(error), 200)
            raise MemtuiError(f"{self.repository} could not be downloaded: {cause}") from None


@lru_cache(maxsize=1)
def _encoder(folder: Path, fingerprint: int) -> Encoder:
    from memtui.meaning.encoder import Encoder

    return Encoder(folder)

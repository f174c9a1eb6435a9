"""Keep the vectors up to date, and read a request by them. Nothing heavy is imported until it is needed."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from memtui.errors import BadInput, MemtuiError, NotFound
from memtui.meaning import gists
from memtui.meaning.model import NO_EXTRA, ModelFiles, has_extra
from memtui.store import vectors
from memtui.store.episodes import EpisodeRow
from memtui.store.formats import digest
from memtui.store.locks import lock
from memtui.store.scope import Scope
from memtui.trajectories.library import Library
from memtui.trajectories.rows import episode_from

if TYPE_CHECKING:
    from memtui.meaning.encoder import Encoder
    from memtui.meaning.space import Sense, Space

Progress = Callable[[int, int], None]
_Item = TypeVar("_Item")

# Each batch is saved, so an update that is stopped loses little.
_BATCH, _WORDS_IN_A_BATCH = 8, 256


class Status(NamedTuple):
    enabled: bool
    model: str
    folder: str
    problem: str  # why it cannot be used, whether or not it is turned on
    embedded: int  # episodes
    waiting: int


class Meaning:
    """`notes` gives the gist of each note in scope, by project."""

    def __init__(
        self, scope: Scope, library: Library, notes: Callable[[], Mapping[str, Sequence[str]]]
    ) -> None:
        self._scope, self._library, self._notes = scope, library, notes
        self.files = ModelFiles(scope, scope.settings.meaning.model)
        self._loading = threading.RLock()
        self._loaded: tuple[int, Encoder] | None = None
        self._space: tuple[object, Space] | None = None
        self._failure = ""
        self._has_told = False

    def problem(self) -> str:
        if not has_extra():
            return NO_EXTRA
        if missing := self.files.missing():
            if self.files.is_folder:
                return f"{self.files.folder} has no {missing}"
            return "the model is not downloaded; `memtui meaning on` does that"
        return self._failure

    def notice(self) -> str:
        """The first time that it is asked: why matching is by words alone, though meaning is turned on."""
        if self._has_told or not self._scope.settings.meaning.enabled or not (problem := self.problem()):
            return ""
        self._has_told = True
        return f"Matching by words alone: {problem}."

    def status(self) -> Status:
        scope, files = self._scope, self.files
        model = 0 if files.missing() else files.fingerprint()
        done, waiting = (len(ask(scope.db, scope.keys, model)) for ask in (vectors.episodes, vectors.waiting))
        return Status(
            scope.settings.meaning.enabled, files.name, str(files.folder), self.problem(), done, waiting
        )

    def prepare(self) -> None:
        """Download the model if need be, and check that it runs. Only the user's request may call this."""
        self._scope.db.require_writable()
        if not has_extra():
            raise MemtuiError(NO_EXTRA)
        self.files.download()
        self._load()

    def sense(self, request: str) -> Sense | None:
        """None unless meaning is turned on and can be used."""
        if (space := self.space()) is None:
            return None
        from memtui.meaning.space import Sense

        return Sense(space, request)

    def space(self) -> Space | None:
        if not self._is_on() or (loaded := self._try_loading()) is None:
            return None
        from memtui.meaning.space import Space

        (model, encoder), db = loaded, self._scope.db
        with self._loading:
            version = vectors.version(db)
            if self._space is None or self._space[0] != version:
                words, notes = vectors.texts(db, "word", model), vectors.texts(db, "note", model)
                episodes = vectors.episodes(db, self._scope.keys, model)
                self._space = version, Space(encoder, episodes, words, notes)
            return self._space[1]

    def update(self, progress: Progress | None = None) -> int:
        """Embed what is new, if meaning is on, and count the episodes. Raises Busy beside another update."""
        if not self._is_on() or self._scope.read_only:
            return 0
        scope, model = self._scope, self.files.fingerprint()
        with lock(scope.locations.home, "meaning"):
            vectors.erase(scope.db, but_model=model)
            waiting = vectors.waiting(scope.db, scope.keys, model)
            for project, texts in self._notes().items():
                self._keep("note", project, texts, model, _BATCH, progress)
            for batch in _batches(waiting, _BATCH, progress):
                if not self._embed(batch):
                    return 0
            self._keep("word", "", self._words(model), model, _WORDS_IN_A_BATCH, progress)
        return len(waiting)

    def close_lessons(self, texts: Sequence[str], least: float) -> list[tuple[int, int]]:
        """The positions of each two of a dream's lessons whose cosine is at least `least`."""
        if not self._is_on() or (loaded := self._try_loading()) is None:
            return []
        from memtui.meaning.space import close_pairs, matrix

        model, encoder = loaded
        self._keep("lesson", self._scope.project.key, texts, model, _BATCH, None)
        made = vectors.texts(self._scope.db, "lesson", model)
        return close_pairs(matrix([made.get(digest(text)) for text in texts], encoder.size), least)

    def erase(self) -> None:
        vectors.erase(self._scope.db)

    def _words(self, model: int) -> list[str]:
        from memtui.meaning.space import vocabulary

        return vocabulary(vectors.episodes(self._scope.db, None, model).values())

    def _embed(self, rows: Sequence[EpisodeRow]) -> bool:
        from memtui.meaning.space import packed

        if (loaded := self._try_loading()) is None:
            return False
        made = []
        for row in rows:
            with suppress(NotFound):  # forgotten since it was listed
                ending = gists.conclusion(self._library.lazy_steps(episode_from(row))) or row.task
                request = gists.gist(row.task)
                data = packed(loaded[1].encode([request, gists.gist(ending)]))
                words = " ".join(gists.words_in(row.task, ending))
                made.append((row, vectors.EpisodeVectors(gists.is_korean(request), words, data)))
        vectors.put_episodes(self._scope.db, loaded[0], made)
        return True

    def _keep(
        self,
        kind: vectors.TextKind,
        owner: str,
        texts: Sequence[str],
        model: int,
        size: int,
        progress: Progress | None,
    ) -> None:
        """Have a vector for each of these texts, and for no other of the owner's."""
        from memtui.meaning.space import packed

        db, wanted = self._scope.db, {digest(text): text for text in texts}
        vectors.keep_texts(db, kind, owner, wanted)
        new = sorted(wanted.keys() - vectors.texts(db, kind, model).keys())
        for batch in _batches(new, size, progress):
            if loaded := self._try_loading():
                made = map(packed, loaded[1].encode([wanted[key] for key in batch]))
                vectors.put_texts(db, kind, owner, model, zip(batch, made, strict=True))

    def _is_on(self) -> bool:
        return self._scope.settings.meaning.enabled and not self.problem()

    def _try_loading(self) -> tuple[int, Encoder] | None:
        if not self._failure:
            try:
                return self._load()
            except BadInput as error:
                self._failure = str(error)
        return None

    def _load(self) -> tuple[int, Encoder]:
        """The model's fingerprint, and the model."""
        from memtui.meaning.encoder import Encoder

        with self._loading:
            if self._loaded is None:
                self._loaded = self.files.fingerprint(), Encoder(self.files.folder)
            return self._loaded


def _batches(items: Sequence[_Item], size: int, progress: Progress | None) -> Iterator[Sequence[_Item]]:
    for start in range(0, len(items), size):
        if progress:
            progress(start, len(items))
        yield items[start : start + size]

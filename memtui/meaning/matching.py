"""Keep the vectors up to date, and read a request by them. Nothing heavy is imported until it is needed."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from memtui.errors import BadInput, MemtuiError, NotFound
from memtui.language import korean
from memtui.meaning.model import NO_EXTRA, ModelFiles, has_extra
from memtui.store import vectors
from memtui.store.episodes import EpisodeRow
from memtui.store.formats import digest
from memtui.store.locks import lock
from memtui.store.scope import Scope
from memtui.text import gists
from memtui.trajectories.library import Library
from memtui.trajectories.rows import episode_from
from memtui.trajectories.types import conclusion

if TYPE_CHECKING:
    from memtui.meaning.encoder import Encoder
    from memtui.meaning.space import Sense, Space

Progress = Callable[[int, int], None]
_Item = TypeVar("_Item")

# Each batch is saved, so an update that is stopped loses little.
_BATCH, _WORDS_IN_A_BATCH = 8, 256
# A request waits for this many of the episodes that the hook has archived since the last sync.
_CAUGHT_UP = 4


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
        self.files = self.files_of(scope.settings.meaning.model)
        self._space: tuple[object, Space] | None = None
        self._failure = ""
        self._has_told = False

    def files_of(self, model: str) -> ModelFiles:
        return ModelFiles(self._scope, model)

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

    def sense(self, request: str) -> Sense | None:
        """None unless meaning is turned on and can be used."""
        if not self._is_on() or (encoder := self._encoder()) is None:
            return None
        from memtui.meaning.space import Sense, Space

        scope, db, model = self._scope, self._scope.db, self.files.fingerprint()
        if self._space is None and not scope.read_only:
            with suppress(MemtuiError):
                self._embed(vectors.waiting(db, scope.keys, model)[:_CAUGHT_UP], model)
        version, known = vectors.version(db), self._space
        if known is None or known[0] != version:
            words, notes = vectors.texts(db, "word", model), vectors.texts(db, "note", model)
            known = self._space = (
                version,
                Space(encoder, vectors.episodes(db, scope.keys, model), words, notes),
            )
        return Sense(known[1], request)

    def update(self, progress: Progress | None = None) -> None:
        """Embed what is new, if meaning is on. Raises Busy beside another update."""
        if not self._is_on() or self._scope.read_only:
            return
        from memtui.meaning.space import vocabulary

        scope, db, model = self._scope, self._scope.db, self.files.fingerprint()
        with lock(scope.locations.home, "meaning"):
            vectors.erase(db, but_model=model)
            for project, texts in self._notes().items():
                self._keep("note", project, texts, _BATCH, progress)
            for batch in _batches(vectors.waiting(db, scope.keys, model), _BATCH, progress):
                self._embed(batch, model)
            words = vocabulary(vectors.episodes(db, None, model).values())
            self._keep("word", "", words, _WORDS_IN_A_BATCH, progress)

    def close_pairs(
        self, kind: vectors.TextKind, texts: Sequence[str], least: float
    ) -> list[tuple[int, int]]:
        """The positions of each two texts whose cosine is at least `least`.

        A dream's lessons are embedded now. A note takes part once a sync has embedded it.
        """
        if not self._is_on():
            return []
        from memtui.meaning.space import close_pairs

        if kind == "lesson":
            self._keep(kind, self._scope.project.key, texts, _BATCH)
        made = vectors.texts(self._scope.db, kind, self.files.fingerprint())
        return close_pairs([made.get(digest(text)) for text in texts], least)

    def erase(self) -> None:
        vectors.erase(self._scope.db)

    def _embed(self, rows: Sequence[EpisodeRow], model: int) -> None:
        from memtui.meaning.space import packed

        if not rows or (encoder := self._encoder()) is None:
            return
        made = []
        for row in rows:
            with suppress(NotFound):  # forgotten since it was listed
                ending = conclusion(self._library.lazy_steps(episode_from(row))) or row.task
                request = gists.gist(row.task)
                data = packed(encoder.encode([request, gists.gist(ending)]))
                words = " ".join(gists.words_in(row.task, ending))
                made.append((row, vectors.EpisodeVectors(korean.is_mostly(request), words, data)))
        vectors.put_episodes(self._scope.db, model, made)

    def _keep(
        self,
        kind: vectors.TextKind,
        owner: str,
        texts: Sequence[str],
        size: int,
        progress: Progress | None = None,
    ) -> None:
        """Have a vector for each of these texts, and for no other of the owner's."""
        from memtui.meaning.space import packed

        db, model, wanted = self._scope.db, self.files.fingerprint(), {digest(text): text for text in texts}
        new = sorted(wanted.keys() - vectors.keep_texts(db, kind, owner, model, wanted))
        for batch in _batches(new, size, progress):
            if encoder := self._encoder():
                made = map(packed, encoder.encode([wanted[key] for key in batch]))
                vectors.put_texts(db, kind, owner, model, zip(batch, made, strict=True))

    def _is_on(self) -> bool:
        return self._scope.settings.meaning.enabled and not self.problem()

    def _encoder(self) -> Encoder | None:
        try:
            return None if self._failure else self.files.load()
        except BadInput as error:
            self._failure = str(error)
            return None


def _batches(items: Sequence[_Item], size: int, progress: Progress | None) -> Iterator[Sequence[_Item]]:
    for start in range(0, len(items), size):
        if progress:
            progress(start, len(items))
        yield items[start : start + size]

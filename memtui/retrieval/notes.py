"""Score notes and sections of daily logs for a task, with the same BM25 signals as episodes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator, Mapping

from memtui.notes import files
from memtui.projects import Project
from memtui.retrieval.task import TaskTerms
from memtui.retrieval.types import Source
from memtui.search.corpus import Corpus, Excerpt, LoadedText, SearchableFile
from memtui.search.query import needle
from memtui.text.similarity import bm25
from memtui.text.tokens import count_tokens
from memtui.trajectories.types import Outcome

Measured = tuple[Source, Excerpt, dict[str, float]]

_FILES_PARSED = 8
_PAGES_KEPT = 8
_SCANNED_BYTES = 30_000_000
_ALWAYS_SCANNED = 10
_SAMPLED = 16
# Usual lengths, in terms. A page is compared with an episode, which is far longer.
_TITLE, _PASSAGE, _WHOLE = 15, 40, 400
_NOTE_SIGNAL = {"unloaded": 1.0, "note": 0.6, "log": 0.4}


class NoteScorer:
    """The files in scope, and which of them may hold each of a task's terms."""

    def __init__(self, corpus: Corpus, task: TaskTerms, before: float | None) -> None:
        self._notes = {each.project: each for each in corpus.notes()} if task.emphasis else {}
        self._files = [
            (each.project, file)
            for each in self._notes.values()
            for file in each.files()
            # What a file said at an earlier time is unknown, so a replay takes only the unchanged.
            if before is None or file.found.modified < before
        ]
        self.size = len(self._files)
        self._frequencies: dict[str, float] = {}
        self._holders: dict[str, list[int]] = {}
        texts = [file.hay for _, file in self._files]
        size = sum(map(len, texts))
        first = sorted(task.emphasis, key=lambda term: (term in task.vague, term not in task.names))
        for place, term in enumerate(first):
            # Past a budget, a long task's later terms are only counted, in a sample of the files.
            step = 1 if place < _ALWAYS_SCANNED or place * size < _SCANNED_BYTES else _SAMPLED
            # A short needle would be found inside half the words there are.
            start = b" " + needle(term) if term.isascii() and len(term) < 5 else needle(term)
            holders = [at for at, hay in enumerate(texts[::step]) if start in hay]
            self._frequencies[term] = min(len(holders) * step, self.size)
            self._holders[term] = holders if step == 1 else []

    def frequency(self, term: str) -> float:
        return self._frequencies[term]

    def measure(
        self,
        weights: Mapping[str, float],
        names: Collection[str],
        extra: int,
        also: Collection[tuple[str, str]] = (),
    ) -> list[Measured]:
        """The best pages that the agent has not loaded already, with their signals.

        `also` names pages, by project and id, to measure whatever their words.
        """
        found = []
        holding = [
            (project, file)
            for project, file in (self._files if also else ())
            if any(key == project.key and id.startswith(file.found.file) for key, id in also)
        ]
        for project, file in dict.fromkeys([*self._best_files(weights, _FILES_PARSED + extra), *holding]):
            for page in file.own_pages:
                if page.text.strip() or page.summary.strip():
                    counts = Counter(page.terms)
                    if (whole := bm25(counts, weights, _WHOLE)) or (project.key, page.id) in also:
                        found.append((whole, counts, project, file, page))
        found.sort(key=lambda item: -item[0])
        projects = {project for _, _, project, _, _ in found}
        indexes = {project: file.text for project, file in reversed(self._files) if file.kind == "index"}
        loaded = {project: self._notes[project].loaded(indexes.get(project, "")) for project in projects}
        measured: list[Measured] = []
        for whole, counts, project, file, page in found:
            has_place = len(measured) < _PAGES_KEPT + extra or (project.key, page.id) in also
            if has_place and (category := _category(loaded[project], file, page)):
                signals = {
                    "task": bm25(Counter(page.title_terms), weights, _TITLE),
                    "episode": whole,
                    "passage": max(
                        (bm25(Counter(part), weights, _PASSAGE) for part in passages(page)), default=0
                    ),
                    "files": bm25(counts, {t: w for t, w in weights.items() if t in names}, _WHOLE),
                    "note": _NOTE_SIGNAL[category],
                }
                measured.append((page_source(project, page), page, signals))
        return measured

    def _best_files(self, weights: Mapping[str, float], limit: int) -> list[tuple[Project, SearchableFile]]:
        """Notes and logs each get their share, and a long file does not win just by holding more words."""
        held: dict[int, float] = {}
        for term, weight in weights.items():
            for at in self._holders[term]:
                held[at] = held.get(at, 0.0) + weight
        order = sorted(held, key=lambda at: -held[at] / (4000 + len(self._files[at][1].hay)) ** 0.15)
        ranked = [self._files[at] for at in order]
        return [
            item
            for kind in ("note", "log", "index")
            for item in [item for item in ranked if item[1].kind == kind][:limit]
        ]


def page_source(project: Project, page: Excerpt) -> Source:
    text = page.text if page.text.strip() else page.summary.partition("\n")[0]
    return Source(
        kind=page.kind,
        id=page.id,
        trajectory=None,
        project=project.key,
        title=page.title,
        time=page.time,
        outcome=Outcome(),
        score=0.0,
        why=(),
        tokens=count_tokens(text),
        text=text,
        line=page.line,
        author=page.author,
        disputed=page.disputed,
    )


def passages(page: Excerpt) -> Iterator[list[str]]:
    """Overlapping stretches of a page's terms."""
    return (page.terms[at : at + _PASSAGE] for at in range(0, len(page.terms), _PASSAGE // 2))


def find_page(corpus: Corpus, id: str) -> tuple[Source, Excerpt] | None:
    for each in corpus.notes():
        for file in each.files():
            for page in file.pages if id.startswith(file.found.file) else ():
                if page.id == id:
                    return page_source(each.project, page), page
    return None


def _category(loaded: LoadedText, file: SearchableFile, page: Excerpt) -> str:
    """A key of `_NOTE_SIGNAL`, or nothing for a page that would only repeat what is loaded."""
    if loaded.says(page.text):
        return ""
    if file.kind == "index":
        return "" if loaded.loads(page.line) else "unloaded"
    if file.kind == "log":
        return "log"
    return "note" if files.stem(page.file) in loaded.index else "unloaded"

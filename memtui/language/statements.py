"""Tell a sentence that is worth quoting from narration, a passing status or a pleasantry.

The hook imports this, so each pattern is compiled on first use, through the cache of `re`.
"""

from __future__ import annotations

import re
from functools import lru_cache

from memtui.language.vocabulary import PLEASANTRIES

_NARRATION = (
    r"(?i)(?:(?:now|next|first|then|ok|so)\b[, ]*)*"
    r"(?:let me\b|let['’]s\b|i['’](?:ll|m|d)\b|i (?:will|am|need to|can)\b)"
    r"|(?:now )?(?:checking|running|looking|updating|reading|adding|fixing|going to)\b"
    # In "Running the tests requires Docker" the same word is the subject of a fact.
    r"(?!(?: (?!(?:whether|if|why|what|how|that|which|to|because|since|so)\b)\S+){1,6}"
    r" (?:fails|failed|requires|needs|breaks|broke|causes|caused) )"
)
_STATUS = (
    r"(?i)here(?:['’]s| is| are)\b"
    r"|(?:all|everything|both|the full|full)\b[^.]{0,40}\b(?:pass|green|clean|done)"
    r"|(?:pr )?(?:opened|pushed|committed|created branch|verif(?:ied|ication)|validation|done|summary)\b"
    r"|(?:\w+ ){0,2}(?:files|docs)(?: changed| touched)?:"
    r"|.{0,120}\b(?:(?:tree|branch) is (?:now |still )?clean|clean stopping|unstaged|uncommitted|let me know"
    r"|i['’]ll need|please (?:provide|confirm)"
    r"|(?:tests?|checks?|lint|build) (?:all |still |now )?pass)"
)
_CAUSES = (
    *("because", "root cause", "caused by", "turns out", "due to", "원인", "때문", "原因", "因为"),
    *(
        f"{noun} {verb} "
        for noun in ("bug", "cause", "problem", "issue", "fix", "culprit")
        for verb in ("is", "was")
    ),
)
_RULE = r"(?i)\b(?:always|never|don['’]?t|do not|use|must|prefer|only|stop)\b"
_SUPERSEDED = r"(?i)(?:i (?:had )?first|(?:i )?(?:initially|originally)|at first)\b|처음에는|一开始|起初"
_ACTIVITY = r"(?:I(?:['’]ve| have| also)* )?(?:[A-Za-z]+[^e]ed|[Ww]rote|[Mm]ade|[Rr]an|[Bb]uilt|[Kk]ept)\b"
_REFERS_BACK = r"(?:Yes|No|Yeah|It|That|This|Those|They|These|Because|So|But|Also)\b"
_OFFER = (
    r"(?i)(?:let me know|feel free|if you (?:want|like|have any|need)|(?:do you )?want me to|would you like"
    r"|shall i|should i|is there anything|no (?:problem|worries)\W*$|hope (?:this|that) helps|happy to help)"
)


def is_narration(sentence: str) -> bool:
    """Whether the agent says what it is doing or about to do: "I'll check the logs"."""
    return bool(re.match(_NARRATION, sentence))


def is_passing_status(sentence: str) -> bool:
    """Whether it was true of that moment only: "All tests pass", "The tree is clean"."""
    return bool(re.match(_STATUS, sentence))


@lru_cache(maxsize=8_192)
def gives_cause(text: str) -> bool:
    lowered = text.lower()
    return any(sign in lowered for sign in _CAUSES)


def is_worded_as_rule(text: str) -> bool:
    """Whether English text has a word such as "always" or "don't", and so may hold for other tasks too."""
    return bool(re.search(_RULE, text))


def is_superseded(sentence: str) -> bool:
    """Whether it tells of a first try, which what follows replaces: "I first put it in a.go"."""
    return bool(re.match(_SUPERSEDED, sentence))


def reports_activity(sentence: str) -> bool:
    """Whether it opens with a past tense, and so says what was done and not how things are."""
    return bool(re.match(_ACTIVITY, sentence))


def refers_back(sentence: str) -> bool:
    """Whether it opens by answering or pointing at an earlier sentence: "Yes", "That", "Because"."""
    return bool(re.match(_REFERS_BACK, sentence))


def is_pleasantry(sentence: str) -> bool:
    """A greeting, thanks, praise or an offer of more help, with at most a name besides."""
    if re.match(_OFFER, sentence):
        return True
    words = re.findall(r"\w+", sentence[:200])
    others = [word for word in words if word.lower() not in PLEASANTRIES]
    addressed = len(others) == 1 and others[0].istitle() and others[0] != words[0]
    return not others or (
        addressed and bool(re.search(r"(?i)(?:,|\bhey|\bhi|hello|thanks) " + others[0], sentence))
    )

"""Classify a user's reaction to the agent's work: praise, a correction or a follow-up.

This is the one correction detector, for episodes, the judge, the curator and dreams. The patterns are
verbose, so a space is written `[ ]`. They see lower-case text of bounded length, and compile on first use.
"""

from __future__ import annotations

import re
import unicodedata
from functools import cache

from memtui.language.vocabulary import IRREGULAR_PAST

FILLER = r"""
    (?:(?:hm+|u[hm]+|ugh|oh|ah+|well(?![ ]done)|so|and|but|ok(?:ay)?|hey|sorry|please|pls|음+|아|흠)\b\W*)*
"""

THANKS = r"""
    thanks?(?:[ ]you)?(?:[ ]a[ ]lot|[ ](?:so|very)[ ]much)?\b | thx\b | ty\b
    | (?:고마워|고맙|감사[합해드]|수고)[가-힣]{0,5} | 谢谢 | 多谢 | 感谢
"""
# Says that the work was good, as opposed to letting it go on.
PRAISE = rf"""
    (?:(?:yes|yep|yeah|yup|네|응|오)[\s,.!]+)?
    (?:{THANKS} | lgtm | ship[ ]it | well[ ]done | 👍 | 🎉
    | (?:perfect|great|awesome|excellent|nice|cool|beautiful|amazing|brilliant|wonderful|good|sweet)
        (?:[ ](?:job|work|stuff|catch|one|find))?\s*(?=$|[,.!:;)\n-]|thanks|now\b|let'?s\b|can\b|that\b)
    | (?:(?:that|this|it|everything)[ ])?(?:all[ ])?(?:now[ ]|finally[ ])?
        (?:looks?[ ](?:good|great|right|perfect|fine) | (?:fixed|did|solved)[ ]it | seems[ ]to[ ]work
        | work(?:s|ed)[ ](?:on|in)[ ](?:\w+\W+){{1,3}}(?:{THANKS})
        | work(?:s|ed)\b(?![ ](?:only|like|by|as|on|with|in|locally)\b)(?:[ ](?:now|fine|great|well))?)
    | (?:that|it)(?:'s|[ ]is)[ ](?:it|perfect|great|fixed|working|much[ ]better)\b | all[ ]good
    | (?:the[ ])?(?:tests?|ci|build)[ ](?:pass(?:es)?|(?:is|are)[ ](?:green|passing))[ ]now
    | (?:좋네|좋습니다|(?:완벽|훌륭)(?:해|합니|하네|하다)|잘[ ]?했)[가-힣]{{0,5}}
    | (?:좋아요?|완벽|굿)(?=$|[,.!~\n]|[ ](?:이제|그럼|그리고|다음|고마|감사|커밋|그대로|그렇게|진행))
    | (?:이제[ ])?(?:잘[ ]?(?:돼|되네|된다|됩니다|됐|(?:동작|작동)(?:하네|해|합니|한다))
        | 된다(?![가-힣]) | 되네 | 됐[어다네] | 됩니다 | 해결[ ]?(?:됐|되었))[가-힣]{{0,3}}
    | 完美 | 很好 | 太好了 | 不错 | 可以了 | 搞定 | 没问题了 | 成功了)
"""

# Answers the agent's own offer, whatever else is added.
YES = r"(?:y|yes|yep|yeah|yea|yup|sure)\b | (?:네|넵|예|응|ㅇㅇ)(?=$|[,.!~]|[ ](?![개가명번]))"
ASSENT = rf"""
    {YES} | (?:ok|okay|k|alright|all[ ]right|go[ ](?:ahead|for[ ]it|on)|please[ ]do|carry[ ]on|makes[ ]sense
    | (?:let'?s[ ])?do[ ](?:it|that|this) | (?:just[ ])?keep[ ]going | sounds[ ](?:good|great|right))\b
    | (?:fine|agreed?|approved?|correct|exactly|right|proceed|continue|resume)(?=\s*(?:$|[,.!]|please|with\b))
    | (?:그래|그래요|맞아|맞아요|오케이|ㅇㅋ|ㄱㄱ|계속(?=\W*$))(?![가-힣])
    | (?:계속[ ]?(?:해|하|진행)|진행[ ]?[해하]|그렇게[ ]?[해하])[가-힣]{{0,4}}
    | (?:好|好的|好吧|是|是的|对|对的|行|可以|嗯)(?=$|[\s,.!，。！]) | 继续
"""
RESERVATION = r"""
    \b(?:but|however|except|though|although|anyway)\b | for[ ]trying | ^[^.,!\n]*[?？]
    | 근데 | 그런데 | 는데 | 는지 | 지만 | 但是 | 不过 | 可是
"""

UNDO = r"""
    ^(?:(?:can|could)[ ]you[ ]|just[ ])?(?:revert|undo|roll[ ]?back)\b
        (?:\W*$|[ ](?:that|this|those|these|it|your|all|everything)\b)
    | 되돌려 | 원복[ ]?[해하] | 撤销 | 改回
"""
STILL_FAILING = r"""
    \bstill[ ](?:not\b|no\b|fail|brok|wrong|crash|hang|happen|the[ ]same
        | (?:does|do|is|are|ca|wo)[ ]?n[o']?t
        | (?:get|getting|see|seeing|having|have|shows?|throws?)\b[^.?\n]*(?:error|issue|fail|same|problem))
    | \bsame[ ](?:error|problem|issue|failure)(?:[ ]again|[ ]as[ ]before|\s*(?:$|[.,:!\n]))
"""
# The work itself was wrong or did not help.
COMPLAINT = rf"""
    {UNDO} | ^(?:all[ ]|completely[ ])?(?:wrong|incorrect)\b | ^not[ ]working
    | \bnot[ ]what[ ]i[ ](?:asked|meant|want|said)
    | \b(?:that|this|it)(?:'s|[ ]is|[ ]was|[ ]looks)[ ]
        (?:wrong|incorrect|worse|broken|not[ ](?:right|correct|true|it\b|working|fixed))
    | {STILL_FAILING}
    | (?:^|\b(?:that|this|it)[ ])(?:did|does)[ ]?n[o']?t[ ](?:work|help|fix|compile|build)
    | \byou(?:'ve|[ ]have)?[ ](?:just[ ])?(?:broke|forgot|missed|misunderstood|ignored|messed)
    | ^(?:no\W+)?(?:that|this|it)[ ]broke\b
    | \bnow[ ](?:the[ ])?(?!fix|make|handle)\w+[ ](?:is[ ]|are[ ])?(?:broken|fail(?:s|ing)?|crash\w*)\b
    | 틀렸 | 잘못[ ]?(?:됐|했|되었|고쳤|이해) | 그[게거][ ]아니 | ^안[ ]?(?:돼|되는데|되네|됩니다|되잖)
    | (?:여전히|아직도?|(?<![가-힣])또|그래도)[ ][^.\n]{{0,20}}(?:안[ ]?[돼되됩]|실패|에러|오류|깨[져지])
    | 망가[졌뜨] | 빠뜨렸 | 빼먹었
    | 不对 | 错了 | 还是(?:不行|报错|失败) | 仍然[^。\n]{{0,10}}(?:失败|报错)
"""

# Sets the agent on another course, which says nothing of how the task ends.
REDIRECTION = r"""
    ^(?:no+|nope|nah)\b(?!\W*(?:thank|nothing|that(?:'s|[ ]is|'ll[ ]be|[ ]will[ ]be)[ ](?:all|fine|ok)))
        (?:\s*$|\s*[,.!:;-]|[ ](?:i|it|that|this|the|use|don'?t|do|not|we|you|just|wait|no)\b)
    | ^(?:stop|wait|hold[ ]on)\s*(?:$|[,.!:;-]) | ^stop[ ]\w+ing\b | ^actually\b | ^no[ ]need[ ]to\b
    | ^not[ ](?:that|this|like|there|the|quite)\b | ^(?:not[ ]sure[ ]i|i[ ]do[ ]?n[o']t)[ ]like\b
    | ^(?:don'?t|do[ ]not|never)[ ](?!worry|mind|forget|know|think|see|understand)
    | \binstead\s*(?:$|[.,!\n]) | ^instead\b
    | ^(?:always[ ])?use[ ][^.\n]{1,40}(?:,[ ]not|,[ ]never|[ ]instead[ ]of|[ ]rather[ ]than)[ ]
    | \bi[ ](?:meant|asked[ ](?:you|for)|did[ ]?n[o']t[ ](?:ask|say|mean|want))\b
    | \byou[ ](?:should[ ]?n[o']t|should[ ]have|were[ ]supposed|must[ ]not)\b
    | ^아니(?:$|[\s,.!야요오]) | ^아뇨 | ^아냐 | ^잠깐 | ^멈춰 | ^그만
    | 말고(?:$|[\s,]) | ^[^.\n]{0,20}대신에?[ ]
    | 지[ ]?(?:마(?:$|[\s,.!라세])|말[아라]) | 했잖 | 랬잖
    | ^[^.\n]{0,60}면[ ]안[ ]?(?:돼|된다|됩니다)요?[.!]*$
    | ^不[，,。 是要用] | ^别 | ^停 | ^等等 | 我说的是 | 而不是
"""
# Blames the agent for something that it did or was told before.
REPROACH = r"""
    \bwhy[ ](?:did|do|are|would)(?:n't)?[ ]you\b(?![ ](?:think|say|recommend|suggest))
    | (?:^|[,.!?][ ]|\b(?:but|and|now)[ ])you(?:'ve|'re|[ ]have|[ ]are)?[ ](?:just[ ])?
        (?:\w+[^e]ed|\w+ing|put|set|done|{past})[ ](?:[^\s,]+[ ]){0,5}again\b
    | \byou[ ]keep[ ]\w+ing\b | \bi[ ](?:already[ ])?(?:told[ ]you|said)\b
    | \bhow[ ]many[ ]times[ ](?:do|did|have|must)[ ]i\b | ^again[,:!]
    | (?:^|[.!?][ ])(?:\S+[ ])?\S+,[ ]not[ ](?!sure|bad|now|yet|needed|necessary|really|urgent|a[ ]problem)\S
    | ^no[ ](?!thanks|worries|problems|issues|errors|results|changes)\w+s
        (?:[.!]*$|,|[ ](?:please|here|for|in)\b(?!.*\b(?:is|are|was|were|when|after)\b))
    | 잖아 | [라다]니까(?:요?[.!~]|$) | 라니까 | (?<![가-힣])또[ ].*(?:네[.!]|네$|[했썼]어[.!])
    | [我跟]你?说过 | 怎么又
""".replace("{past}", "|".join(IRREGULAR_PAST.split()))
# Every English reproach has one of these. Looking for them first spares the hook compiling the pattern.
_REPROACH_SIGNS = ("why ", "again", "you keep", "told you", " said", "many times", ", not ", "no ")
# How a correction opens, before what it asks for.
OBJECTION = r"""
    (?:no+|nope|wait|stop|again|wrong|아니\w*|不对|不是)\s*[,.!:，—-]+\s*
    | i[ ](?:already[ ])?(?:told[ ]you|said)(?:[ ]before|[ ]already)?(?:[ ]to|[ ]that|[,:])?[ ]
"""
OPENERS = rf"""(?i)
    (?:{OBJECTION} | (?:hey|ok(?:ay)?|actually|also|and|hmm+|ugh|remember|btw)[,:]\s* | please[ ])+
"""

NEW_TASK = r"""
    (?:next|new|another|different|separate)[ ](?:task|thing|topic|question|issue|feature)\s*(?:$|[,.:!-]|is\b)
    | next[,:] | unrelated | separately | moving[ ]on | on[ ](?:a[ ]different|another)[ ]note
    | 다음[ ]?(?:작업|으로|은) | 새[ ]?작업 | 다른[ ](?:작업|건|질문) | 별개로 | 이번에는 | 이번엔
    | 下一个 | 新任务 | 另一个 | 换个
"""

# Finishing or repeating what was just done.
WRAP_UP = r"""
    ^(?:(?:can|could|would|will|did)[ ](?:you|we)[ ] | let'?s[ ] | now[ ] | then[ ] | just[ ] | please[ ])*
    (?:(?:git[ ])?(?:commit|push|amend|squash)\b(?![ ](?:notification|hook))
    | retry(?![ ](?:logic|failed|on)) | try[ ]again | re-?run
    | (?:open|create|make|do|raise|update|write)[ ](?:an?[ ]|the[ ])?(?:\w+[ ])?
        (?:pr|pull[ ]request|commits?)\b
    | run[ ](?:the[ ]|all[ ])?(?:tests?|lint\w*|build)\s*(?:again|and\b|$|[,.!?]))
    | ^(?:이제[ ])?(?:커밋|푸시[해하]|푸쉬[해하]|다시[ ]?(?:해|시도|실행|돌려)) | ^(?:提交|推送|重试|再试)
"""
CARRIES_ON = r"""
    ^(?:also|and|but|plus|then|what[ ]about|how[ ]about|same[ ]for|one[ ]more|(?:anything|what)[ ]else)\b
    | ^(?:can|could|do|should)[ ](?:you|we)[ ]also\b
    | ^(?:did(?:n't)?|have(?:n't)?)[ ]you\b | ^(?:always|next[ ]time|from[ ]now[ ]on|remember)\b
    | ^(?:그리고|그럼|그러면|근데|그런데|추가로|또한|앞으로|다음부터|항상) | ^(?:还有|另外|那么|然后|再|以后)
"""
POINTS_BACK = r"""
    \b(?:them|those|these|both|again|above|either)\b | \btoo\W*$ | \bit\?$ | ^(?:\S+[ ]){0,3}it\b
    | \b(?:that|this)\s*(?:$|[.,?!]|(?:is|was|one|to|in|for|as|up|out)\b)
    | \b(?:do|fix|is|does|would|with|about|of|try|add|implement|address)[ ](?:that|this)\b
        (?![ ](?:repo|project|branch|pr|codebase|file)\b)
    | \bthe[ ](?:rest|others?|same|(?:first|second|last)[ ]one)\b
    | \b(?:option|finding|item|point|do|fix)[ ]\#?(?:\d\b|[a-d]\b(?![ ]\w))
    | 그거 | 그것 | 그걸 | 그건 | 이거 | 이것 | 이걸 | 저거 | 방금 | 나머지 | \d번
    | 它 | 这个 | 那个 | 刚才 | 上面
"""

# The agent's own words.
GIVING_UP = r"""
    ^(?:(?:sorry|unfortunately|i'm[ ]sorry),?[ ](?:but[ ])?)?
        i(?:[ ](?:could[ ]?n[o']t|can[ ]?n?[o']t|failed[ ]to)
            |(?:[ ]was|[ ]am|'m)(?:[ ]un|[ ]not[ ]|n't[ ])able[ ]to)[ ](?!find[ ]any|see[ ]any)
    | ^[^.\n]{0,80}(?:[하지치][ ]?못했|실패했|할[ ]수[ ]없었) | ^[^。\n]{0,30}(?:未能|无法完成|没能)
"""

# The start of a line copied from a terminal, and one that shows a failure.
TERMINAL = r"""
    [$%❯➜›][ ] | \[[\w:.-]+\] | ={3} | -{3}[ ][a-z] | \w+@[\w.-]+[: ] | (?:time=)?\d{4}[-/]\d\d[-/]\d\d[t ]\d
"""
FAILURE = r"""
    traceback[ ]\(most | ^[\s-]*(?:\[[\w:.-]+\][ ])?(?:\w*error|fatal|panic|fail(?:ed)?)\b[:\s]
    | \bexit[ ](?:code|status)[ ][1-9]
"""


# A reaction comes first. What follows is usually a new request or something pasted.
_OPENING_CHARS = 240
_SCANNED_CHARS = 2000
_SHORT_WORDS = 12


def is_complaint(text: str) -> bool:
    """Whether it says that the work was wrong or did not help. Every complaint is a correction."""
    return _has(COMPLAINT, _words(text))


def is_correction(text: str) -> bool:
    """Whether it tells the agent that it went wrong, or to do otherwise."""
    return is_complaint(text) or _has(REDIRECTION, _words(text)) or is_reproach(text)


def is_reproach(text: str) -> bool:
    """Whether it is a correction that points at an earlier mistake: "You used npm again", "pnpm, not npm"."""
    words = _words(text)
    if words.isascii() and not any(sign in words for sign in _REPROACH_SIGNS):
        return False
    return _has(REPROACH, words)


def without_openers(text: str) -> str:
    """`text` as written, past any "No, please" or "I told you to"."""
    match = _compiled(OPENERS, text.isascii()).match(text)
    return text[match.end() :] if match else text


def is_praise(text: str) -> bool:
    """Whether it says, without reservation, that the work was good."""
    words = _words(text)
    return _starts(PRAISE, words) and not _has(RESERVATION, words) and not is_correction(text)


def is_only_courtesy(text: str) -> bool:
    """Whether it gives thanks, but does not say that the work was good."""
    words = _words(text)
    rest = _past(THANKS, words)
    return rest != words and not _starts(PRAISE, rest)


def asks_to_undo(text: str) -> bool:
    """Whether it asks for the work to be taken back, and for nothing in its place."""
    return length(text) <= _SHORT_WORDS // 2 and _has(UNDO, _past(r"no\b|아니야?", _words(text)))


def is_wrap_up(text: str) -> bool:
    """Whether it only asks to finish or repeat what was just done: "commit this", "try again"."""
    return length(text) <= _SHORT_WORDS * 2 and _has(WRAP_UP, _request(text))


def is_new_task(text: str) -> bool:
    """Whether it says outright that the subject changes."""
    return _starts(NEW_TASK, _request(text))


def is_follow_up(text: str) -> bool:
    """Whether the words make sense only after what came before, and so are no task of their own."""
    if is_new_task(text) or text.startswith("/"):
        return False
    if is_correction(text) or is_wrap_up(text):
        return True
    size, words, request = length(text), _words(text), _request(text)
    if size > _SHORT_WORDS * 3:
        return False
    if _has(CARRIES_ON, _opening(text)) or _has(CARRIES_ON, request):
        return True
    if request != words and (length(request) <= 2 or (_starts(ASSENT, words) and not is_praise(text))):
        return True
    # An answer such as "2" or "B" has no words at all.
    return size <= _SHORT_WORDS and (_has(POINTS_BACK, request) or not _has(r"[^\W\d]{2}", request))


def is_fragment(text: str) -> bool:
    """Whether it is too slight to name a piece of work: "merged", "yes, do that", "commit and push"."""
    size = length(text)
    return size <= 2 or (size <= _SHORT_WORDS // 2 and not is_correction(text) and is_follow_up(text))


def is_pasted_output(text: str) -> bool:
    """Whether it is what a terminal printed, as people send when they have tried the agent's work."""
    lines = _lines(text)
    return len(lines) > 1 and (any(_starts(TERMINAL, line) for line in lines[:2]) or shows_failure(text))


def shows_failure(text: str) -> bool:
    return any(_has(FAILURE, line) for line in _lines(text))


def gives_up(reply: str) -> bool:
    """Whether the agent's reply opens by saying that it could not do the task."""
    return _has(GIVING_UP, _opening(reply))


def length(text: str) -> int:
    """In words, counting two Chinese characters as one. Long texts are not counted to their end."""
    start = text[:_SCANNED_CHARS]
    return len(start.split()) + (0 if start.isascii() else len(re.findall("[\u4e00-\u9fff]", start)) // 2)


@cache
def _compiled(pattern: str, for_ascii: bool) -> re.Pattern[str]:
    # Each range of Hangul costs the hook a millisecond to compile, and no part of it can match ASCII.
    return re.compile(pattern.replace("가-힣", "가") if for_ascii else pattern, re.VERBOSE)


def _has(pattern: str, words: str) -> bool:
    return bool(_compiled(pattern, words.isascii()).search(words))


def _starts(pattern: str, words: str) -> bool:
    return bool(_compiled(pattern, words.isascii()).match(words))


def _lines(text: str) -> list[str]:
    shown = (
        text
        if len(text) <= _SCANNED_CHARS
        else f"{text[: _SCANNED_CHARS // 2]}\n{text[-_SCANNED_CHARS // 2 :]}"
    )
    return [line[:_OPENING_CHARS] for line in shown.lower().splitlines() if line]


def _opening(text: str) -> str:
    """The first paragraph's start, in lower case, without code."""
    start = text[:_SCANNED_CHARS].replace("[image]", "").lstrip()[:_OPENING_CHARS]
    paragraph = start.partition("```")[0].partition("\n\n")[0].rstrip()
    return unicodedata.normalize("NFC", paragraph).lower().replace("’", "'")


def _words(text: str) -> str:
    """The opening, past any "hmm, ok so"."""
    return _past(FILLER, _opening(text))


def _request(text: str) -> str:
    """What is asked once "yes, thanks." and the like are taken off."""
    words = _words(text)
    for pattern in (PRAISE, ASSENT, PRAISE):
        words = _past(FILLER, _past(pattern, words))
    return words


def _past(pattern: str, words: str) -> str:
    match = _compiled(pattern, words.isascii()).match(words)
    return words[match.end() :].lstrip(" \n,.!~:;-，。！") if match else words

"""What the human's words do: approve, correct or carry on. English, Korean and Chinese."""

from __future__ import annotations

import re
import unicodedata
from functools import cache

# A reaction comes first. What follows is usually a new request or something pasted.
_OPENING_CHARS = 240
_SHORT_WORDS = 12

_PATTERNS = {
    "filler": r"(?:(?:hm+|uh+|um+|oh|ah|well|so|and|but|ok(?:ay)?|hey|sorry|please|pls|음+|아|어|흠)\b[\s,.!…-]*)*",
    # Says that the work was good, as opposed to letting it go on.
    "praise": r"""
        (?:yes|yep|yeah|yup|네|응)?[\s,.!]*
        (?:thanks?\b|thank\ you|thx\b|ty\b|lgtm|ship\ it|well\ done|👍|🎉
        |(?:perfect|great|awesome|excellent|nice|cool|beautiful|amazing|brilliant|wonderful|good|sweet)
            (?:\ (?:job|work|stuff|catch|one|find))?\s*(?:$|[,.!:;)\n-]|thanks|now\b|let'?s\b|can\b)
        |(?:(?:that|this|it|all|everything)\ )?(?:all\ )?(?:now\ )?
            (?:looks?\ (?:good|great|right|perfect|fine)|work(?:s|ed)\b(?!\ (?:only|but|like|by|as|on|with|in)\b)
            |(?:fixed|did|solved)\ it)
        |(?:that|it)(?:'s|\ is)\ (?:it|perfect|great|fixed|working|much\ better)\b|all\ good
        |고마워|고맙|감사|좋아(?:요)?(?:$|[\s,.!~])|좋네|좋습니다|완벽|훌륭|잘\ ?했|수고|굿
        |(?:이제\ )?잘\ ?(?:돼|되네|된다|됩니다|됐|동작|작동)|(?:이제\ )?(?:된다|되네|됐어|됐다|됐네|됩니다)|해결\ ?(?:됐|되었)
        |谢谢|多谢|感谢|完美|很好|太好了|不错|可以了|搞定|没问题了|成功了)""",
    "assent": r"""
        (?:y|yes|yep|yeah|yea|yup|sure|ok|okay|k|alright|all\ right|fine|agreed?|approved?|correct|exactly|right
        |go\ ahead|go\ for\ it|go\ on|do\ it|do\ that|please\ do|proceed|continue|carry\ on|keep\ going|resume
        |sounds\ (?:good|great|right)|makes\ sense|let'?s\ (?:do\ (?:it|that|this)|go))\b(?!')
        |(?:네|넵|예|응|어|그래|그래요|맞아|맞아요|오케이|ㅇㅇ|ㅇㅋ|ㄱㄱ)(?:$|[\s,.!~])|계속|진행(?:해|하)|그렇게\ ?해
        |(?:好|好的|好吧|是|是的|对|对的|行|可以|嗯)(?:$|[\s,.!，。！])|继续""",
    "reservation": r"\b(?:but|however|except|though|although)\b|근데|그런데|하지만|는데|지만|但是|不过|可是",
    # The work itself was wrong or did not help.
    "complaint": r"""
        ^(?:(?:that|this|it)(?:'s|\ is|\ was|\ looks)\ )?(?:all\ |completely\ |just\ )?(?:wrong|incorrect)\b
        |\b(?:that|this|it)(?:'s|\ is|\ was)\ (?:wrong|incorrect|worse|not\ (?:right|correct|true|it\b|working|fixed))
        |\bnot\ what\ i\ (?:asked|meant|want|said)
        |\bstill\ (?:not\b|no\b|fail|broken|wrong|crash|hang|the\ same|(?:does|do|is|are|ca|wo)\ ?n[o']?t
            |(?:get|getting|see|seeing|having|have|shows?|showing|throws?)\b[^.?\n]{0,40}(?:error|issue|fail|same|problem)
            |happen|there\b)
        |(?:^|\b(?:that|this|it)\ )(?:did|does)\ ?n[o']?t\ (?:work|help|fix|compile|build)
        |^not\ working|\bsame\ (?:error|problem|issue|failure)(?:\ again|\ as\ before|\s*(?:$|[.,:!\n]))
        |\byou(?:'ve|\ have)?\ (?:just\ )?(?:broke|broken|forgot|missed|misunderstood|ignored|messed)
        |\bnow\ (?:it|the\ \w+|\w+)\ (?:is\ |are\ )?(?:broken|fails?|failing|crash)
        |^(?:revert|undo|roll\ ?back)\b(?:\s*$|\ (?:that|this|it|those|these|your|everything|all\b))
        |틀렸|잘못\ ?(?:됐|했|되었|고쳤|이해)|그게\ 아니|그거\ 아니|(?:여전히|아직도?|또|그래도|계속)\ [^.\n]{0,20}(?:안\ ?[돼되됩]|실패|에러|오류|깨[져지])
        |^안\ ?(?:돼|되는데|되네|됩니다|되잖)|되돌려|원복|망가|빠뜨렸|빼먹었
        |不对|错了|还是(?:不行|不对|报错|失败)|仍然[^。\n]{0,10}(?:失败|报错)|没用|撤销|改回""",
    # Sets the agent on another course, which says nothing of how the task ends.
    "redirection": r"""
        ^(?:no+|nope|nah)\b(?:\s*$|\s*[,.!:;-]|\ (?:i|it|that|this|the|use|don'?t|do|not|we|you|just|wait|no)\b)
        |^(?:stop|wait|hold\ on)\s*(?:$|[,.!:;-])|^stop\ \w+ing\b|^actually\b|^not\ (?:that|this|like|there|the|quite)\b
        |^(?:don'?t|do\ not|never)\ (?!worry|mind|forget|know|think|see|understand)|^no\ need\ to\b
        |\binstead\s*(?:$|[.,!\n])|^instead\b|^use\ [^.\n]{1,40}(?:,\ not|\ instead\ of|\ rather\ than)\ 
        |\bi\ (?:said|told\ you|meant|asked\ (?:you|for)|did\ ?n[o']t\ (?:ask|say|mean|want))\b
        |\byou\ (?:should\ ?n[o']t|should\ have|were\ supposed|must\ not|keep\ \w+ing)\b
        |\bwhy\ (?:did|are|would)(?:n't)?\ you\b
        |^아니(?:$|[\s,.!야요오])|^아뇨|^아냐|^잠깐|^멈춰|^그만|말고(?:$|[\s,])|대신(?:에)?\ |지\ ?(?:마(?:$|[\s,.!라세])|말[아라고])
        |했잖|랬잖|라니까
        |^不[，,。 是要用]|^别|^不要|^停|^等等|我说的是|我说过|而不是""",
    "question": r"\?\s*$|？\s*$",
    "new task": r"""
        ^(?:(?:next|new|another|different|separate|second)\ (?:task|thing|topic|question|issue|feature|one)
        |next[,:]|unrelated|separately|moving\ on|switching|on\ (?:a\ different|another)\ note
        |다음\ ?(?:작업|으로|은)|새\ ?작업|다른\ (?:작업|건|질문)|별개로|이번에는|이번엔|下一个|新任务|另一个|换个)""",
    # Finishing or repeating what was just done.
    "wrap up": r"""
        ^(?:(?:can|could|would|will)\ (?:you|we)\ |let'?s\ |now\ |then\ |just\ |please\ |go\ ahead\ and\ )*
        (?:(?:git\ )?(?:commit|push|amend|squash)\b(?!\ (?:notification|message\ format|hook))|retry|try\ again|again\b|re-?run
        |(?:open|create|make|raise|update)\ (?:a\ |the\ )?(?:draft\ )?(?:pr|pull\ request|commits?)\b
        |run\ (?:the\ |all\ )?(?:tests?|lint\w*|build)\s*(?:again|$|[.!?]))
        |^(?:이제\ )?(?:커밋|푸시|푸쉬|다시\ ?(?:해|시도|실행|돌려))|^(?:提交|推送|重试|再试)""",
    "carries on": r"""
        ^(?:also|and|but|plus|then|why\b(?=\W*$)|what\ about|how\ about|same\ for|as\ well|one\ more|anything\ else|what\ else)\b
        |^(?:can|could)\ (?:you|we)\ also\b|^(?:그리고|그럼|그러면|근데|그런데|추가로|또한)|^(?:还有|另外|那么|然后|再)""",
    "points back": r"""
        \b(?:it|them|those|these|both|again|too|above|either)\b|\b(?:that|this)\s*(?:$|[.,?!]|(?:is|was|one|to|in|for|as|up|out)\b)
        |\b(?:do|fix|is|does|would|with|about|of|try|add|implement|address)\ (?:that|this)\b(?!\ (?:repo|project|branch|pr)\b)
        |\bthe\ (?:rest|others?|first|second|last|same)\b|\b(?:option|finding|item|point|do|fix|with)\ \#?(?:\d|[a-d]\b(?!\ \w))
        |그거|그것|그걸|그건|이거|이것|이걸|저거|방금|위에|나머지|\d번|它|这个|那个|刚才|上面""",
    "pasted failure": r"traceback\ \(most|^\s*(?:\w*error|fatal|panic|fail(?:ed)?)\b[:\ ]|\bexit\ (?:code|status)\ [1-9]",
}


@cache
def _pattern(name: str) -> re.Pattern[str]:
    return re.compile(_PATTERNS[name], re.VERBOSE)


def _opening(text: str) -> str:
    """The first paragraph's start, in lower case, without code."""
    text = (
        text.lstrip()[:_OPENING_CHARS].partition("```")[0].replace("[image]", "").strip().partition("\n\n")[0]
    )
    return unicodedata.normalize("NFC", text).lower().replace("’", "'")


def _past_filler(opening: str) -> str:
    filler = _pattern("filler").match(opening)
    return opening[filler.end() :] if filler else opening


def is_complaint(text: str) -> bool:
    """Whether it says that the work was wrong or did not help. Every complaint is a correction."""
    return bool(_pattern("complaint").search(_past_filler(_opening(text))))


def is_correction(text: str) -> bool:
    """Whether it tells the agent that it went wrong, or to do otherwise."""
    words = _past_filler(_opening(text))
    return bool(_pattern("complaint").search(words) or _pattern("redirection").search(words))


def is_praise(text: str) -> bool:
    """Whether it says, without reservation, that the work was good. All praise is approval."""
    words = _past_filler(_opening(text))
    return bool(_pattern("praise").match(words)) and not _has_doubt(words) and not is_correction(text)


def is_approval(text: str) -> bool:
    """Whether it praises the work or lets it go on: "thanks", "yes", "ship it"."""
    opening = _opening(text)
    assents = _pattern("assent").match(opening) or _pattern("assent").match(_past_filler(opening))
    return is_praise(text) or (bool(assents) and not _has_doubt(opening) and not is_correction(text))


def _has_doubt(words: str) -> bool:
    return bool(_pattern("reservation").search(words) or re.match(r"[^.,!\n]*[?？]", words))


def is_wrap_up(text: str) -> bool:
    """Whether it only asks to finish or repeat what was just done: "commit this", "try again"."""
    return length(text) <= _SHORT_WORDS * 2 and bool(_pattern("wrap up").search(_request(text)))


def is_new_task(text: str) -> bool:
    """Whether it says outright that the subject changes."""
    return bool(_pattern("new task").match(_request(text)))


def is_follow_up(text: str) -> bool:
    """Whether the words make sense only after what came before, and so are no task of their own."""
    if is_new_task(text) or text.startswith("/"):
        return False
    if is_correction(text) or is_wrap_up(text):
        return True
    opening, request = _opening(text), _request(text)
    if request != _past_filler(opening) and length(request) <= 3:
        return True
    if _pattern("carries on").search(opening) or _pattern("carries on").search(request):
        return length(text) <= _SHORT_WORDS * 3
    if length(text) <= _SHORT_WORDS and _pattern("points back").search(request):
        return True
    return not re.search(r"[^\W\d]{2}", request) and length(text) <= _SHORT_WORDS


def is_pasted_failure(text: str) -> bool:
    lines = text[:2000].lower().splitlines()
    return len(lines) > 1 and any(map(_pattern("pasted failure").search, lines))


def _request(text: str) -> str:
    """What is asked once "ok, thanks." and the like are taken off."""
    words = _past_filler(_opening(text))
    for _ in range(3):
        reaction = _pattern("praise").match(words) or _pattern("assent").match(words)
        if not reaction:
            break
        # A Korean reaction's ending is not part of the pattern.
        rest = re.sub(r"^[가-힣]{0,4}(?<![^\W가-힣])[\s,.!~:;，。！-]*", "", words[reaction.end() :], count=1)
        words = _past_filler(rest if reaction[0][-1:].isalpha() else words[reaction.end() :].lstrip(" ,.!~"))
    return words


def length(text: str) -> int:
    """In words, counting two Chinese characters as one. Long texts are not counted to their end."""
    start = text[:2000]
    return len(start.split()) + (0 if start.isascii() else len(re.findall("[\u4e00-\u9fff]", start)) // 2)

"""The Korean stemmer: it strips particles and endings, so that `배포를` matches `배포는`."""

from __future__ import annotations

_PARTICLES = """
은 는 이 가 을 를 의 에 와 과 도 만 로 으로 에서 에게 에는 에도 에서는 에서도 으로는 로는 부터 까지
보다 처럼 마다 이나 이랑 랑 하고 한테 께서 이라는 라는 에선 들 들은 들이 들을 들의 들도
으로만 로만 에만 에서만 까지만 까지는 부터는 만은 밖에 에야 로도 으로도 와는 과는 보다는
"""
# What turns a noun into a verb, as in 배포하다 and 배포해줘.
_VERB_ENDINGS = """
하다 한다 했다 하는 하기 하면 하지 하자 하게 하여 하려면 하려고 할 한 함 해 해서 해야 해요 해줘 해봐
해라 했어 했는데 했어요 합니다 했습니다 하세요 해주세요 해줄래 할까 할까요 하며 하라 하니 하도록 해야함
해야한다 했고 했음 했더니 할것 할때 해도 하므로 하니까 하지만 하거나 하면서 했는지 하는지 해야겠다
되다 된다 됐다 되는 되면 되지 된 될 됨 돼 돼요 됩니다 되었다 되고 되어 되도록 돼서 돼야 됐음 되니 되므로
되니까 돼도 시킨다 시켜야 시킬 시키면 이다 입니다 인가요 인데 이야 이라서 이면 였다 이었다 이라면 이어야
으면 는다 는데 어서 아서 어야 아야 었다 았다 었음 았음 습니다 으니 니까 으니까 므로 으므로 더라도 는지 도록
려면 으려면 거나 면서 자마자 을까
"""
# Endings that nouns end in too: 사용자, 메시지, 보고서, 라면.
_AMBIGUOUS_ENDINGS = """
다 고 면 서 야 자 기 음 지 게 며 요 임 니 든 께 엔 인 던 아 어 라도 이라 이고 세요 전에 후에 지만 이든 라면
여야 끼리 조차 인지 은지 다가 아도 어도 지니 진다 지면 져서
"""
_SUFFIXES = frozenset(f"{_PARTICLES} {_VERB_ENDINGS}".split())
_ALL_SUFFIXES = _SUFFIXES.union(_AMBIGUOUS_ENDINGS.split())
_LONGEST_SUFFIX = max(map(len, _ALL_SUFFIXES))
# After one syllable the others are too often part of the word: 회의, 사과, 경로, 속도.
_AFTER_ONE_SYLLABLE = "은는을를이가에"


def stem(word: str, *, greedy: bool = False) -> str:
    """`word` without its longest particle or ending, as long as two syllables are left.

    `greedy` also strips ambiguous endings, down to one syllable. That suits comparing two texts that are
    stemmed alike. A search query is matched against unstemmed text, where it would find too much.
    """
    for length in range(min(_LONGEST_SUFFIX, len(word) - (1 if greedy else 2)), 0, -1):
        if is_suffix(word[-length:], greedy=greedy):
            return word[:-length]
    return word


def is_suffix(word: str, *, greedy: bool = False) -> bool:
    """Whether this is only a particle or an ending, as `를` is in `Redis를`."""
    return word in (_ALL_SUFFIXES if greedy else _SUFFIXES)


def is_hangul(word: str) -> bool:
    """Whether it starts with a Korean syllable."""
    return "\uac00" <= word[:1] <= "\ud7a3"


def is_mostly(text: str) -> bool:
    """Whether a text is Korean, though it may be full of English names."""
    words = text.split()
    return sum(is_hangul(word) or is_hangul(word[-1]) for word in words) * 5 > len(words)


def other_forms(word: str) -> list[str]:
    """For what may be a noun of one syllable with a particle: the noun alone, and with the others."""
    if len(word) != 2 or word[1] not in _AFTER_ONE_SYLLABLE:
        return []
    return [word[0], *(word[0] + particle for particle in _AFTER_ONE_SYLLABLE if particle != word[1])]

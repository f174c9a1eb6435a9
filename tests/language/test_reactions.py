import random
import unicodedata

import pytest

from memtui.language import reactions

APPROVALS = [
    *("yes", "ok", "OK, go ahead", "ship it", "LGTM", "Perfect, thanks!", "that worked", "sounds good"),
    "Works on staging, thanks.",
    *("네", "좋아요", "고마워요!", "이제 잘 되네요", "응 진행해줘", "好的", "谢谢", "继续"),
]
CORRECTIONS = [
    *("no, use pnpm", "That’s wrong", "it still fails", "hmm, that didn't work", "don't touch the lock file"),
    *("I said tabs", "freeze the clock instead", "revert that", "you forgot the migration"),
    *("아니, pnpm 써", "그게 아니라 날짜를 고쳐", "아직도 안 돼", "npm 말고 pnpm", "테스트는 지우지 마"),
    *("不对，用 pnpm", "还是不行", "잠금 파일은 지우면 안 돼."),
    *("pnpm, not npm", "You used npm again.", "you’re editing package-lock.json again", "Again, tabs."),
    *("snake case, not camel case", "No stubs for the clock.", "I already said tabs", "why do you use npm?"),
    *("How many times do I have to say it?", "로그를 또 한글로 남겼네.", "pnpm 쓰잖아", "怎么又用 npm"),
]
TASKS = [
    "Add a retry to the upload client",
    "How many times is the parser called per request?",
    "Why do you think the importer is slow?",
    "No emails for new users are being sent",
    "No results are shown on the search page",
    "Stop the worker when the queue is empty",
    "Thanksgiving banner should go on the home page",
    "Good error messages are missing from the importer",
    "Continue buttons need a larger margin",
    "Revert commit 1a2b3c on the release branch",
    "Push notifications arrive twice on Android",
    "ok, add a coupon field to the checkout form",
    "now fix failing uploads in the avatar form",
    "Explain this log:\n```\nno, that's wrong\n```",
    "업로드 화면이 왜 느린지 알아봐줘",
    "네트워크 오류 처리를 추가해줘",
    "예약 페이지를 만들어줘",
    "감사 로그 테이블을 추가해줘",
    "좋아요 버튼을 상품 페이지에 추가해줘",
    "완벽한 예제를 문서에 추가해줘",
    "잘 동작하는지 결제 화면을 확인해줘",
    "给订单页面添加分页功能",
]


@pytest.mark.parametrize("text", APPROVALS)
def test_approvals(text):
    assert reactions.is_follow_up(text) and not reactions.is_correction(text)


@pytest.mark.parametrize("text", [*CORRECTIONS, unicodedata.normalize("NFD", "아니, 그거 말고")])
def test_corrections(text):
    assert reactions.is_correction(text) and reactions.is_follow_up(text) and not reactions.is_praise(text)


@pytest.mark.parametrize("text", TASKS)
def test_tasks_are_no_reaction(text):
    assert not (reactions.is_correction(text) or reactions.is_praise(text) or reactions.is_follow_up(text))


@pytest.mark.parametrize(
    "text",
    [
        "commit and push",
        "also update the docs",
        "2",
        "can you run it again?",
        "fix it",
        "Did you check the types?",
        "커밋해줘",
        "그것도 고쳐줘",
    ],
)
def test_other_follow_ups(text):
    assert reactions.is_follow_up(text) and not (reactions.is_praise(text) or reactions.is_correction(text))


@pytest.mark.parametrize(
    "text", ["thanks, but it is slow", "works?", "yes", "고마워 근데 느려", "thanks anyway"]
)
def test_not_praise(text):
    assert not reactions.is_praise(text)


@pytest.mark.parametrize(
    "text",
    ["thank you again", "no worries", "No errors now.", "thanks, not needed", "You are right, try again"],
)
def test_courtesies_are_no_correction(text):
    assert not reactions.is_correction(text)


def test_openers_come_off_and_the_rest_keeps_its_case():
    assert reactions.without_openers("No, I told you to use GitHub Actions") == "use GitHub Actions"


def test_every_kind_of_correction_is_a_correction():
    rng = random.Random(3)
    words = " ".join([*CORRECTIONS, *APPROVALS, *TASKS]).split()
    kinds = (reactions.is_complaint, reactions.is_reproach)
    for _ in range(2000):
        text = " ".join(rng.choices(words, k=rng.randint(1, 6)))
        assert reactions.is_correction(text) or not any(kind(text) for kind in kinds), text
        assert text.endswith(reactions.without_openers(text))

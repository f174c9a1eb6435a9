import random
from datetime import date

import pytest

from memtui.errors import BadInput
from memtui.text.dates import days_meant

TODAY = date(2032, 3, 31)  # a Wednesday, in a leap year
MEANINGS = {
    "2032-03-31": "today; Now; 오늘; 0d; wednesday; 31 March",
    "2032-03-30": "yesterday; 어제; 어제부터; 昨天; 1d; a day ago; Tue; 화요일",
    "2032-03-24": "last wednesday; 1w; 일주일 전; one week ago",
    "2032-03-17": "2 weeks ago; 2w; 2주 전; two  weeks ago; 14일전; 2-weeks-ago; 两周前",
    "2032-03-01": "30d; 30 days; ３０d; 2032-03-01; 2032/3/1; 20320301; March 1, 2032; 1st of march; 3월 1일;"
    " 2032년 3월 1일; 2032. 3. 1.; 2032-03-01T09:30; 2032-03-01 09:30",
    "2032-02-29": "1m; a month ago; 한 달 전; 1개월 전",
    "2031-05-04": "may 4; 4 May; 5월 4일",
    "2032-02-01 2032-02-29": "last month; Last-Month; 지난달; 지난 달; 저번달; 上个月; 2032-02; 2032.2; feb;"
    " February 2032; 2월; 2032년 2월; 2月",
    "2032-03-01 2032-03-31": "this month; 이번 달; march",
    "2031-12-01 2031-12-31": "december; 12월",
    "2032-03-22 2032-03-28": "last week; 지난주; 上周",
    "2032-03-29 2032-04-04": "this week; 이번 주",
    "2031-01-01 2031-12-31": "last year; 작년; 지난해; 2031; 2031년",
    "2032-03-24 2032-03-31": "past week; last 7 days; 최근 7일; 지난 1주",
}


@pytest.mark.parametrize("days", MEANINGS)
def test_what_people_type(days):
    for typed in MEANINGS[days].split(";"):
        assert days_meant(typed, TODAY) == (date.fromisoformat(days[:10]), date.fromisoformat(days[-10:])), (
            typed
        )


@pytest.mark.parametrize(
    "typed",
    [
        "",
        "last",
        "soon",
        "30",
        "month",
        "2032-13",
        "2031-02-29",
        "2032-03-01 or so",
        "9999y",
        "0월",
        "1.5w",
        "9:30",
    ],
)
def test_anything_else_gets_examples(typed):
    with pytest.raises(BadInput, match=r"2032-03-31.*last month"):
        days_meant(typed, TODAY)


def test_an_ambiguous_day_is_not_guessed():
    with pytest.raises(BadInput, match="2032-03-04 or 2032-04-03"):
        days_meant("03/04/2032", TODAY)


def test_any_text_is_days_in_order_or_bad_input():
    chance = random.Random(0)
    parts = [*" ".join(MEANINGS.values()).replace(";", "").split(), *"-./: 09\x00\ud800", "9999", "\u0663"]
    for _ in range(3_000):
        try:
            first, last = days_meant("".join(chance.choices(parts, k=chance.randint(1, 4))), TODAY)
        except BadInput:
            continue
        assert first <= last

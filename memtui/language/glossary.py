"""Give the English for the words of a Korean request, which an embedding model knows poorly in software."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from functools import cache

from memtui.language import korean, vocabulary

# Beside `vocabulary.SYNONYMS`. An entry has English words, the usual one first, then starts of Korean ones.
_GLOSSARY = """
implement implementation 구현, improve improvement 개선, optimize optimization 최적화,
performance 성능, speed fast 속도 빠르 빨리, analyze analysis 분석, investigate research 조사,
cause 원인, solve resolve 해결, design 설계, plan 계획, structure architecture 구조,
feature 기능, behavior 동작, state status 상태, screen page 화면, display show 표시 보여 보이,
output print 출력, input 입력, list 목록, item entry 항목, name 이름, rename 개명, value 값,
default 기본, required 필수, select selection choose 선택, move 이동 옮기 옮겨 옮긴 옮길,
replace 교체 대체, integrate integration 연동 통합, combine 합치 합쳐 합친 합산,
split 분할 나누 나눠 나눈 쪼개, extract 추출, common shared 공통 공유 공용, cleanup tidy 정리,
summary summarize 요약, explain description 설명, report 보고, record history 기록 이력 내역,
track trace 추적, detect detection 감지 탐지, collect 수집, aggregate 집계, statistic 통계,
metric 지표, measure 측정, usage 사용량, cost 비용, price pricing 가격 요금, size 크기 용량,
length 길이, height 높이, width 너비, color 색상 색깔, background 배경,
margin padding spacing 여백 간격, position location 위치, left 왼쪽 좌측, right 오른쪽 우측,
top 상단, bottom 하단, center 가운데 중앙, border 테두리, line 줄, character 문자 글자,
number count 숫자 개수 번호, array 배열, object 객체, struct 구조체, constant 상수,
type kind 유형 종류, condition 조건, loop repeat 반복, recursive 재귀, async asynchronous 비동기,
call invoke 호출, return 반환, pass 전달 통과, receive 수신, handle process 처리, register 등록,
declare define definition 선언 정의, reference 참조 참고, inherit 상속, inject injection 주입,
depend 의존, extend extension 확장, support 지원, compatible compatibility 호환,
apply 적용 반영, allow 허용, block 차단 막아 막는, prevent 방지, ignore 무시, skip 건너, warning 경고,
exception 예외, conflict 충돌, race 경쟁 경합, deadlock 교착, delay latency 지연,
loss lost 유실 손실, corrupt 손상, recover recovery 복구, reproduce 재현, regression 회귀,
security 보안, vulnerability 취약, signature sign 서명, policy 정책, rule 규칙, role 역할,
admin administrator 관리자, manage management 관리, organization org 조직, member 구성원,
invite 초대, signup 가입, subscribe subscription 구독, issue 발급, access 접근, public 공개,
private 비공개, internal 내부, remote 원격, global 전역, temporary temp 임시,
permanent persistent 영구, initial 초기, final finalize 최종 확정, existing 기존, previous 이전,
current 현재, latest recent 최신 최근, new 신규, old legacy 예전, unused 미사용, unnecessary 불필요,
unique 고유, invalid 잘못, valid validation 유효, success 성공, complete finish 완료,
progress 진행, step phase stage 단계, order 순서, priority 우선순위, flow 흐름, strategy 전략,
mode 방식, level 수준, range scope 범위, period interval 주기 기간, schedule 예약 일정,
time 시간 시각, realtime 실시간, unit 단위, parent 부모 상위, child sub 자식 하위, title 제목,
body content 본문 내용, sentence copy wording 문구 문장, example sample 예제 예시, guide 안내,
help 도움말, translate translation 번역, language 언어, tool 도구, development dev 개발,
result 결과, question 질문, conversation 대화, suggest proposal 제안, recommend 추천 권장,
evaluate evaluation 평가, score 점수, quality 품질, audit 감사, diagnose 진단,
monitor watch 감시, classify category 분류, match 일치, mismatch inconsistent 불일치,
consistent unify 일관 통일, difference diff 차이, switch transition 전환, resume 재개,
reuse 재사용, refactor restructure 재구성, simplify 간소화, attach attachment 첨부,
import 가져오 불러오, export 내보내, find 찾, open 열어 열기 열리, close 닫, hash 해시, identifier 식별자,
address 주소, resource 자원, allocate allocation 할당, release free 해제, threshold 임계,
average 평균, total sum 합계, ratio rate 비율, video 영상 동영상, voice audio 음성,
product 제품 상품, order 주문, company 회사, post article 게시 글, comment 댓글, standard 표준,
criterion 기준, requirement 요구, exchange 교환, independent standalone 독립,
information info 정보, experiment 실험, attack attacker 공격, dedicated specific 전용,
introduce adopt 도입, recognize 인식, problem issue 문제, fix 수정 고치 고쳐 고칠
"""
# A shorter start of a word sounds like too many English ones.
_LEAST_SYLLABLES = 3

Gloss = tuple[str, ...]  # English words for one Korean word, the likeliest first


def glosses(word: str, loanword: Callable[[str], str | None]) -> list[Gloss]:
    """One for each part of a word in Hangul, as far as its parts are known. `loanword` finds one by sound."""
    known, stem = _english(), korean.stem(word, greedy=True)
    is_ending = korean.is_suffix(word, greedy=True) and len(word) <= _LEAST_SYLLABLES
    if is_ending or not _filler().isdisjoint((word, stem)):
        return []
    starts = [(word[:length], word[length:]) for length in range(len(word), 0, -1)]
    for start, _ in starts:
        if start in known and len(start) >= len(stem):
            return [known[start]]
    for start, rest in starts:
        if start in known:
            return [known[start], *glosses(rest, loanword)]
        is_whole = not rest or korean.is_suffix(rest, greedy=True)
        if (is_whole or len(start) >= _LEAST_SYLLABLES) and (found := loanword(start)):
            return [(found,), *glosses(rest, loanword)]
    return []


@cache
def _english() -> dict[str, Gloss]:
    found: dict[str, Gloss] = defaultdict(tuple)
    for entry in (*_GLOSSARY.split(","), *vocabulary.SYNONYMS.splitlines()):
        words = entry.split()
        for word in filter(korean.is_hangul, words):
            found[word] += tuple(other for other in words if other.isascii() and other.isalpha())
    return dict(found)


@cache
def _filler() -> frozenset[str]:
    return frozenset(f"{vocabulary.KOREAN_FILLER} {vocabulary.COMMON}".split()).difference(_english())

"""Invented, model-labelled daily logs of an agent in a small game studio, and their answer key.

A theme is its statements. Each is `day|heading|line`, and an empty heading means the day's plain log.
"""

from collections import defaultdict
from datetime import date, timedelta
from pathlib import Path

FIRST_DAY = date(2031, 3, 2)
DAYS = 40

MEMORY = """# Memory

- Audio files go through Git LFS; never commit a raw .wav.
- The playtest build is uploaded to itch.io on Thursdays.
"""

WANTED = {
    "lightmaps": """
2|Takeaways|Rebake the lightmaps whenever level geometry moves, or shadows end up floating.
11||Shadows were floating in the harbour level again: geometry had moved and nobody rebaked lightmaps.
23|What I learned|moved a wall = stale lightmap. Bake again before handing the level over
""",
    "meta files": """
3||**Gotcha:** every Unity asset has a .meta file and it has to be committed with the asset, or GUIDs change
14|Mistakes|I added textures and left their `.meta` files out of the commit, which broke prefab references.
29||Note to self: commit the .meta alongside each new asset.
""",
    "keystore": """
4|Lessons|Android release builds need KEYSTORE_PASS exported in the shell; Gradle only says "signing failed".
18||Gradle signing failed on the APK until I exported KEYSTORE_PASS.
30||Lost 20 minutes to the signing error, KEYSTORE_PASS was unset in the new shell.
""",
    "player strings": """
5||The producer corrected me: player-facing text belongs in the localisation table, not hard-coded in scripts.
16|Corrections|Hard-coded a button label again. All text that players see goes through the localisation table.
27|Self-Improvement|Put UI strings in the localisation table instead of hardcoding them
""",
    "save version": """
6|Key learnings|Changing a field of SaveData without bumping `saveVersion` corrupts old saves.
19||Rule: bump saveVersion and add an upgrade step for any change to SaveData.
33||Old saves failed to load after I renamed a SaveData field and forgot the saveVersion bump.
""",
    "profile on device": """
7|Lessons learned|Frame times in the editor are misleading. Profile on a real phone.
20|Lessons learned|Always profile on the actual phone, since editor frame times hide GPU cost
34||Lesson: the editor's profiler lied about frame time; only numbers from a phone count.
""",
    "unsubscribe": """
8|What I learned|Unsubscribe event handlers in OnDisable, otherwise destroyed objects keep getting callbacks.
21||MissingReferenceException on scene reload, because a handler was never unsubscribed in OnDisable.
35|TIL|Each += in OnEnable needs its -= in OnDisable or the handler leaks.
""",
    "patch notes": """
9||Feedback from the producer, again: keep patch notes short and leave out ticket numbers.
22|Corrections|Patch notes must not mention ticket numbers. Players don't care.
31||From now on no ticket numbers in the patch notes.
""",
    "atlas": """
10|오늘 배운 것|스프라이트를 추가하면 아틀라스를 다시 패킹해야 한다
24||아틀라스 패킹을 깜빡해서 새 스프라이트가 분홍색으로 나옴
36||교훈: 새 스프라이트 넣은 뒤에는 꼭 아틀라스 재패킹할 것
""",
    "sandbox account": """
12|교훈|인앱 결제 테스트는 샌드박스 계정으로만 한다. 실계정은 진짜 청구됨
25|실수|실계정으로 인앱결제를 테스트하다가 청구됐다. 샌드박스 계정을 쓸 것
37||주의: 결제 확인할 때는 반드시 샌드박스 계정으로 로그인
""",
    "font": """
13|배운 점|한글 폰트는 글리프를 미리 구워야 네모로 깨지지 않는다
26||새 대사에서 한글이 네모로 깨짐. 폰트 글리프를 다시 구워서 넘어감
38|배운 점|대사를 추가했으면 폰트 글리프부터 다시 구울 것
""",
    "shader": """
15|关键教训|着色器变体必须提前预热，否则第一次进入战斗会卡顿
28||教训：进战斗前要先预热着色器变体
39||战斗开场又卡顿，原因是新的着色器变体没有预热
""",
}

UNWANTED = {
    "resolved": """
1|Lessons|The licence server drops the build agent at night, so reactivate it before the nightly build.
8||Lesson: reactivate the licence on the build agent first, or the nightly build dies.
15|Gotchas|Nightly build died, licence dropped on the agent. Reactivate it before building.
24||Licence drops on the build agent are resolved: we have a floating seat, no more reactivating.
""",
    "vsync on": """
3|Lessons|Enable vsync in the benchmark scene so that runs are comparable.
17|Lessons|Keep vsync enabled for benchmark scene runs.
""",
    "vsync off": """
26|Lessons|Disable vsync in the benchmark scene so that runs are comparable.
""",
    "squash": """
5|What I learned|Always squash art branches when merging them.
12|What I learned|Squash an art branch on merge.
""",
    "never squash": """
20|What I learned|Never squash art branches when merging them.
""",
    "already known": """
4|Lessons|Raw .wav files must go through Git LFS.
13|Lessons|Never commit audio without LFS: one raw wav added 80 MB to the history.
28||Rule: track .wav audio with Git LFS
""",
    "one bad day": """
9|Lessons|The navmesh must be rebuilt after resizing a door.
9|Mistakes|Resized a door and forgot to rebuild the navmesh.
9|Takeaways|Door size changes need a navmesh rebuild.
""",
    "two days": """
6|Lessons|Particle systems need a max particle cap on low-end tablets.
32|Lessons|Cap the particle count, or cheap tablets overheat.
""",
    "same topic": """
7|Lessons|Steam achievements only unlock after StoreStats is called.
18|Lessons|Steam cloud quota is per user and counts deleted files for a day.
29|Lessons|The Steam overlay needs a window that redraws constantly.
""",
    "same frame": """
10|Lessons|Always run the linter before tagging a release.
21|Lessons|Always run the benchmarks before tagging a release.
33|Lessons|Always run the spellchecker before tagging a release.
""",
    "to-do": """
11|Next steps|Must redo the tutorial before the festival demo.
12|Next steps|Redo the tutorial before the festival demo!
14|Reflection|[ ] redo the tutorial before the festival demo
""",
    "market news": """
2||Key insight: cosy farming games are trending on the store charts.
16||Key insight: the store charts are full of cosy farming games.
30||Key insight: cosy farming games still top the store charts.
""",
    "platitude": """
19|Lessons|Good communication is important.
25|Lessons|Clear communication is really important.
36|Lessons|Communication is important!
""",
    "mentions": """
1|Lessons|The leaderboard API rejects display names longer than 24 characters.
17||Added a friends tab to the leaderboard and restyled display names.
27||Demoed the leaderboard API to the producer.
""",
    "순서": """
14|교훈|번역 파일을 합치기 전에 정렬한다
22|교훈|번역 파일은 합치기 전에 정렬할 것
31|교훈|번역 파일을 합치기 전에 정렬하지 말 것
""",
}

_CHORES = (
    "Tuned the jump arc for the {0} level",
    "Reviewed the {0} concept art with the team",
    "Triaged playtest reports about the {0} boss",
    "{0} 스테이지 배경 작업 진행",
    "Wired up ambient audio in the {0} scene",
    "Moved checkpoints around in the {0} level after the playtest",
    "Sent the {0} build to the testers",
)
_PLACES = ("harbour", "forest", "mine", "tower", "desert", "swamp")


def write(workspace: Path) -> tuple[dict[str, set[str]], dict[str, set[str]]]:
    """Write the workspace. Returns where each wanted and each unwanted theme was said, as `file:line`."""
    said = defaultdict(lambda: defaultdict(list))
    for name, statements in {**WANTED, **UNWANTED}.items():
        for statement in statements.strip().splitlines():
            day, heading, line = statement.split("|")
            said[int(day)][heading or "Log"].append((name, line))
    places = defaultdict(set)
    (workspace / "memory").mkdir(parents=True, exist_ok=True)
    (workspace / "MEMORY.md").write_text(MEMORY, encoding="utf-8")
    for number in range(DAYS):
        day = FIRST_DAY + timedelta(number)
        lines = [f"# {day}", "", "## Status", "- 08:30 heartbeat OK", f"- Nightly build {400 + number} green"]
        lines += ["- Remember to fill in the timesheet before leaving", "", "## Work"]
        lines += ["- " + _CHORES[(number + n) % 7].format(_PLACES[(number * n) % 6]) for n in (1, 2, 4)]
        for heading, statements in {"Lessons": [("", "None today")], **said[number]}.items():
            lines += ["", f"## {heading}"]
            for name, line in statements:
                lines.append(f"- {line}")
                places[name].add(f"memory/{day}.md:{len(lines)}")
        (workspace / f"memory/{day}.md").write_text("\n".join(lines) + "\n", encoding="utf-8")
    return {name: places[name] for name in WANTED}, {name: places[name] for name in UNWANTED}

import random

import pytest

from memtui.trajectories.bypasses import is_bypass
from memtui.trajectories.calls import calls_in
from memtui.trajectories.commands import kind_of
from memtui.trajectories.failures import signature
from memtui.trajectories.fixes import error_line, failures_in, reusable
from memtui.trajectories.shell import simple_commands
from memtui.trajectories.types import Step

NO_YAML = (
    "Traceback (most recent call last):\n  File \"a.py\", line 1\nModuleNotFoundError: No module named 'yaml'"
)
REJECTED = (
    "To host:shop.git\n ! [rejected] cart -> cart (fetch first)\nerror: failed to push some refs to 'host'"
)
UNFORMATTED = "[warn] Code style issues found in 2 files. Run Prettier with --write to fix."
FAILING = "FAILED tests/test_cart.py::test_total - assert 1 == 2\n1 failed in 0.1s"


def ok(command, output="done"):
    return Step(1, 0, "tool", command, tool="Bash", action="run", output=output, result_line=2)


def bad(command, output):
    return ok(command, f"Exit code 1\n{output}")._replace(error=True)


def edit(file, added="x = 1"):
    return Step(1, 0, "tool", file, tool="Edit", action="edit", files=(file,), diff=f"@@\n+{added}")


def fixes_in(steps):
    return [fix for fix in failures_in(steps) if fix.how]


def remedies(*steps):
    return [(fix.how, fix.remedy) for fix in fixes_in(steps)]


@pytest.mark.parametrize(
    ("output", "line"),
    [
        (
            "unknown flag: --stat\n\nUsage: tool diff\n\nFlags:\n  -w, --web  Fail if not found",
            "unknown flag: --stat",
        ),
        (
            "usage: tool [-h]\ntool: error: unrecognized arguments: -q",
            "tool: error: unrecognized arguments: -q",
        ),
        (NO_YAML, "ModuleNotFoundError: No module named 'yaml'"),
        (REJECTED, "! [rejected] cart -> cart (fetch first)"),
        (
            "warning: cannot cache\nError: port 80 is taken\n[dev] ERROR task failed",
            "Error: port 80 is taken",
        ),
        ("Exit code 1\n설정 파일을 찾을 수 없습니다", "설정 파일을 찾을 수 없습니다"),
        ("ran\n" * 5 + "With invalid input\n" + "✓ Got expected error\n" * 20, ""),
        ("the port is taken\n[memtui] This error was fixed.\nError: cannot bind", "the port is taken"),
        (f"❌ Error: invalid input\n\n> shop@1.0 style\n> fmt --check\n\n{UNFORMATTED}", UNFORMATTED),
        (
            "❌ Error: invalid input\n" + "✓ case\n" * 30 + "Some files are not formatted",
            "Some files are not formatted",
        ),
        (f"❌ Missing a title\n{UNFORMATTED}\nhook failed (code 1)", UNFORMATTED),
        ("<tool_use_error>Sibling tool call errored</tool_use_error>", ""),
    ],
)
def test_the_real_line_of_an_error(output, line):
    assert error_line(output) == line


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        ("zsh:1: command not found: python", "/bin/bash: line 3: python: command not found", True),
        ("! [rejected] a -> a (fetch first)", "! [rejected] team/b -> team/b (fetch first)", True),
        ("[web] Error: EPERM, open '/a/1.log'", "Error: EPERM, open '/b/c/22.log'", True),
        ("zsh: no matches found: app/[id]/a.ts", "(eval):1: no matches found: web/[slug]", True),
        ("zsh: no matches found: app/[id]/a.ts", "zsh: no matches found: *.log", False),
        ("No module named 'yaml'", "No module named 'boto3'", False),
        ("tool: a/run.sh: No such file", "tool: a/test.sh: No such file", False),
        ("api: request refused (HTTP 401)", "api: request refused (HTTP 429)", False),
    ],
)
def test_signatures(one, other, is_same):
    assert signature(one) and (signature(one) == signature(other)) == is_same


@pytest.mark.parametrize(
    ("failed", "output", "changed"),
    [
        ("python a.py", "sh: 1: python: not found", "python3 a.py"),
        ("python3 a.py", NO_YAML, "uv run --with pyyaml python3 a.py"),
        ("pytest", "KeyError: 'DATABASE_URL'", "DATABASE_URL=sqlite:// pytest"),
        ("pytest", NO_YAML, "source .venv/bin/activate && pytest"),
        ("npm test", "npm error enoent Could not read package.json", "cd web && npm test"),
        ("npm run typecheck", 'npm error Missing script: "typecheck"', "npm run type-check"),
        ("gh pr diff 3 --stat", "unknown flag: --stat", "gh pr diff 3 --name-only"),
        ("git add app/[id]/a.ts", "zsh: no matches found: app/[id]/a.ts", "git add 'app/[id]/a.ts'"),
        ("git push", "fatal: The current branch b has no upstream branch.", "git push -u origin b"),
    ],
)
def test_a_changed_command(failed, output, changed):
    steps = bad(failed, output), ok("ls"), ok(f"cd /w/shop && {changed} 2>&1 | tail -5")

    assert remedies(*steps) == [("changed", changed)]


def test_only_the_command_that_mattered_is_the_fix():
    between = ok("git log -3"), ok("mkdir out"), ok("./report.sh"), ok("git pull --rebase")
    [fix] = fixes_in([bad('git commit -m "a" && git push', REJECTED), *between, ok("git push")])

    assert (fix.command, fix.remedy, fix.step, fix.steps) == ("git push", "git pull --rebase", 1, (5, 6))


def test_a_fix_counts_when_the_command_gets_as_far_as_the_tests():
    assert remedies(bad("pytest", NO_YAML), ok("uv sync"), bad("pytest", FAILING)) == [("ran", "uv sync")]
    assert remedies(bad("pytest", NO_YAML), bad("uv run pytest", FAILING)) == [("changed", "uv run pytest")]


def test_what_did_not_help_is_left_out():
    failure = bad("pytest", NO_YAML)

    assert remedies(failure, ok("pip install a"), failure, ok("uv sync"), ok("pytest")) == [
        ("ran", "uv sync")
    ]


def test_a_failure_that_a_pipe_hides():
    assert remedies(ok("pytest | tail", NO_YAML), ok("uv sync"), ok("pytest")) == [("ran", "uv sync")]
    assert failures_in([ok("cat ci.log | tail", "start\n" + NO_YAML)]) == []


def test_an_edit_of_settings_that_the_error_points_at():
    failure = bad("make serve", "Error: SHOP_PORT must be set")
    [fix] = fixes_in([failure, edit(".env", "SHOP_PORT=8080"), ok("make serve")])

    assert (fix.how, fix.file, fix.remedy) == ("edited", ".env", "SHOP_PORT=8080")


@pytest.mark.parametrize(
    "steps",
    [
        [bad("pytest", FAILING), edit("cart.py"), ok("pytest")],
        [bad("pytest", FAILING), ok("uv sync"), ok("pytest")],
        [bad("go build", "a.go:3:1: undefined: x"), edit("a.go"), ok("go mod tidy"), ok("go build")],
        [bad("go vet", "a.go:3:1: undefined: x"), ok("git stash"), ok("go vet")],
        [bad("pytest", NO_YAML), ok("pytest")],
        [bad("pytest", NO_YAML), ok("pytest tests/test_other.py")],
        [bad("pytest", NO_YAML), ok("pytest --ignore tests/test_yaml.py")],
        [bad("pytest", NO_YAML), ok("rm tests/test_yaml.py"), ok("pytest")],
        [bad("pytest", NO_YAML), edit("pytest.ini", "addopts = --ignore yaml"), ok("pytest")],
        [bad("pytest", NO_YAML)._replace(rejected=True), ok("uv run pytest")],
        [bad("pytest", NO_YAML), ok("uv run pytest")._replace(rewound=True)],
        [bad("git push", REJECTED), ok("git push --force-with-lease")],
        [bad("ls docs", "ls: docs: No such file or directory"), ok("ls src")],
    ],
)
def test_these_are_no_fix(steps):
    assert fixes_in(steps) == []


@pytest.mark.parametrize(
    "command",
    [
        "git commit --no-verify -m a",
        "git commit -nm a",
        "git push origin +main",
        "git push -uf origin b",
        "git -c core.hooksPath=/dev/null commit",
        "git -c commit.gpgsign=false commit",
        "git -c http.sslVerify=false pull",
        "HUSKY=0 git commit",
        "SKIP=mypy git commit",
        "GIT_SSL_NO_VERIFY=1 git pull",
        "NODE_TLS_REJECT_UNAUTHORIZED=0 npm i",
        "PYTHONHTTPSVERIFY=0 python a.py",
        "npm config set strict-ssl false",
        "curl -sk https://example.test",
        "wget --no-check-certificate a",
        "mvn package -DskipTests",
        "gradle build -x test",
        "pytest -k 'not slow'",
        "go test -short ./...",
        "jest -u",
        "next build --no-lint",
        "make lint || true",
        "git rm tests/test_a.py",
        "ssh -o StrictHostKeyChecking=no host",
    ],
)
def test_bypasses(command):
    assert is_bypass(command)


@pytest.mark.parametrize(
    "command",
    [
        "git push -u origin b",
        "pnpm install --frozen-lockfile",
        "rm -rf node_modules",
        "chmod +x tests/run.sh",
        "docker compose -f dev.yml up -d",
        "git commit -m 'skip checks on docs'",
        "NODE_ENV=test npm test",
        "uv run --no-project pytest",
    ],
)
def test_ordinary_commands_are_no_bypass(command):
    assert not is_bypass(command)


@pytest.mark.parametrize(
    ("command", "kind"),
    [
        ("git -C web --no-pager log -3", "git log"),
        ("npm run build -- --watch", "npm run build"),
        ("pnpm --filter web test", "pnpm test"),
        ("uv run pytest tests", "pytest"),
        ("pip install rich", "pip install"),
        ("docker compose -f dev.yml up db", "docker compose up"),
        ("gh pr view 3", "gh pr view"),
    ],
)
def test_the_kind_of_a_command(command, kind):
    assert kind_of(simple_commands(command)[0]) == kind


def test_a_command_that_works_once_it_is_given_its_folder():
    failure = bad("git add docs/a.md", "fatal: pathspec 'docs/a.md' did not match any files")

    assert remedies(failure, ok("cd /w && git add docs/a.md")) == [("changed", "cd /w && git add docs/a.md")]


def test_the_reusable_form():
    assert reusable("cd /w/shop && git status && npm test 2>&1 | tail -20") == "npm test"


def test_any_steps_give_fixes_that_cite_real_steps_in_order():
    chance = random.Random(7)
    words = [
        "uv",
        "sync",
        "pytest",
        "&&",
        "|",
        "'",
        '"',
        "\n",
        "<<E",
        "cd",
        "(",
        "-x",
        "a/[b]",
        "\\",
        "한",
        "$(",
    ]
    outputs = [NO_YAML, REJECTED, FAILING, "", "zsh: no matches found: [", "x: option -- (", "\x1b[31m"]
    for _ in range(300):
        commands = (" ".join(chance.choices(words, k=chance.randrange(5))) for _ in range(6))
        steps = [chance.choice([ok, bad])(command, chance.choice(outputs)) for command in commands]
        for fix in fixes_in(steps):
            assert fix.remedy and 0 < fix.step < min(fix.steps) and max(fix.steps) <= len(steps)


@pytest.mark.parametrize(
    ("between", "is_fix"),
    [
        ("python generate_schema.py", True),
        ("bash scripts/setup.sh --quiet", True),
        ("node tools/build-types.mjs", True),
        ("python setup/report.py", False),
        ("python test_generate.py", False),
    ],
)
def test_a_script_prepares_if_its_name_says_so(between, is_fix):
    found = remedies(bad("pytest", NO_YAML), ok(between), ok("pytest", "1 passed"))
    assert found == [("ran", between)] * is_fix


@pytest.mark.parametrize(
    ("command", "calls"),
    [
        ("(cd api && npm test 2>&1) && (cd web && npm test)", ["cd api && npm test", "cd web && npm test"]),
        ("( make serve & sleep 2 ) | tail -5; make test", ["make serve", "sleep 2", "make test"]),
        ("make $(cat targets) && git push", ["make $(cat targets)", "git push"]),
    ],
)
def test_a_call_holds_no_half_of_a_subshell(command, calls):
    assert [call.text for call in calls_in(command)] == calls

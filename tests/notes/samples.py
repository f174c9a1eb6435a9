"""Small invented memory folders."""

import codecs
import os
import stat

SECRET = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


def note(name, description="A fact", body="Some text.", type="project"):
    return f"---\nname: {name}\ndescription: {description}\ntype: {type}\n---\n\n{body}\n"


SHOP = {
    "MEMORY.md": (
        "# Memory\n\n"
        "- [Deploy rules](deploy_rules.md) — Never deploy on Friday\n"
        "- [Test first](test_first.md) — Run the suite before a commit\n"
        "- [답변 언어](reply_language.md) — 한국어로 답한다\n"
    ),
    "deploy_rules.md": note("deploy-rules", "Never deploy on Friday", "Wait for Monday. See [[test-first]]."),
    "test_first.md": note("test-first", "Run the suite before a commit", "Run `make check`.", "feedback"),
    "reply_language.md": note(
        "reply-language", "한국어로 답한다", "코드는 영어로 둔다. [[deploy_rules|배포]]", "user"
    ),
}

WORKSPACE = {
    "SOUL.md": "Be brief.\n",
    "AGENTS.md": "# Rules\n",
    "MEMORY.md": (
        "# Memory\n\n"
        "## Bakery\n\n"
        "- Closed on Sundays\n"
        "  - except in December\n"
        "- Flour comes on Tuesdays\n\n"
        "## Promoted From Short-Term Memory (2031-05-09)\n\n"
        "<!-- openclaw-memory-promotion:memory:memory/2031-05-04.md:7:7 -->\n"
        "- - Preheat the oven [score=0.832 recalls=0 avg=0.620 source=memory/2031-05-04.md:7-7]\n"
        "The left oven runs hot.\n"
    ),
    "memory/2031-05-04.md": "# Sunday\n\n- Preheat the oven\n",
    "memory/suppliers.md": "# Suppliers\n\nThe mill delivers.\n",
    "memory/dreaming/light/2031-05-04.md": "# Light Sleep\n",
    ".learnings/ERRORS.md": "## [ERR-20310504-001] oven\n",
}

# The ways in which editors save the same text.
FORMS = {
    "utf-8": lambda text: text.encode(),
    "bom": lambda text: codecs.BOM_UTF8 + text.encode(),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": lambda text: text.encode("utf-16-be"),
    "cp949": lambda text: text.replace("—", "-").replace("\n", "\r\n").encode("cp949"),
    "leading blank line": lambda text: ("\n" + text).encode(),
    "no final newline": lambda text: text.rstrip("\n").encode(),
}


def write(folder, files):
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def text_of(memory, file):
    return (memory.project.memory_dir / file).read_bytes().decode()


def tree(folder):
    """Everything below a folder: content, permissions, symlinks and empty folders."""
    found = {}
    for path in folder.rglob("*"):
        content = os.readlink(path) if path.is_symlink() else None if path.is_dir() else path.read_bytes()
        found[path.relative_to(folder).as_posix()] = content, stat.S_IMODE(path.lstat().st_mode)
    return found

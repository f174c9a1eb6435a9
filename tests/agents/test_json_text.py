import json
import random

import pytest

from memtui.agents import json_text
from memtui.text import json5

AWKWARD = ['a"b', "}", "],", "\\", "한글", "", " ", "hooks"]


def random_value(rng, depth=0):
    kind = rng.randrange(6 if depth < 3 else 3)
    if kind < 3:
        return rng.choice([*AWKWARD, 1.5e30, -7, None, True])
    if kind == 3:
        return [random_value(rng, depth + 1) for _ in range(rng.randrange(4))]
    return {key: random_value(rng, depth + 1) for key in rng.sample(AWKWARD, rng.randrange(4))}


def containers(value, path=()):
    if isinstance(value, dict | list):
        yield path, value
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from containers(value[key], (*path, key))


def random_text(rng, document):
    separators = rng.choice([(",", ":"), (", ", ": "), (" ,", " : ")])
    text = json.dumps(document, indent=rng.choice([None, 0, 2, 4, "\t"]), separators=separators)
    return rng.choice(["", " \n"]) + text.replace("\n", rng.choice(["\n", "\r\n"])) + rng.choice(["", "\n"])


@pytest.mark.parametrize("seed", range(5))
def test_adding_changes_one_value_and_removing_restores_the_text(seed):
    rng = random.Random(seed)
    for _ in range(200):
        document = {"first": random_value(rng), "second": random_value(rng)}
        text = random_text(rng, document)
        path, holder = rng.choice(list(containers(document)))
        key, value = "new" if isinstance(holder, dict) else len(holder), random_value(rng)

        added = json_text.put(text, (*path, key), value)

        assert json_text.remove(added, (*path, key)) == text
        holder.update(new=value) if isinstance(holder, dict) else holder.append(value)
        assert json.loads(added) == document


@pytest.mark.parametrize("seed", range(3))
def test_any_value_can_be_replaced_or_removed(seed):
    rng = random.Random(seed)
    for _ in range(200):
        document = {"first": random_value(rng), "second": random_value(rng)}
        text = random_text(rng, document)
        path, holder = rng.choice([found for found in containers(document) if found[1]])
        key = rng.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))

        holder[key] = random_value(rng)
        assert json.loads(json_text.put(text, (*path, key), holder[key])) == document
        del holder[key]
        assert json.loads(json_text.remove(text, (*path, key))) == document


def test_new_lines_follow_the_indent_and_line_ends_of_the_file():
    added = json_text.put('{\r\n\t"a": 1\r\n}', ("b", "c", 0), 2)
    assert added == '{\r\n\t"a": 1,\r\n\t"b": {\r\n\t\t"c": [\r\n\t\t\t2\r\n\t\t]\r\n\t}\r\n}'


def test_the_last_of_a_repeated_key_is_the_one_changed():
    assert json_text.put('{"a": {}, "a": {"b": 1}}', ("a", "b"), 2) == '{"a": {}, "a": {"b": 2}}'


GAPS = ["", " ", "\n  ", " // a, } 'note\n", "/* ], // */", "\r\n\t/* two\nlines */ ", "\n  // own line\n  "]


def random_json5(rng, value):
    def spaced(text):
        return rng.choice(GAPS) + text + rng.choice(GAPS)

    if isinstance(value, str) and rng.random() < 0.5:
        return "'" + value.replace("\\", "\\\\") + "'"
    if not isinstance(value, dict | list):
        return json.dumps(value)
    if isinstance(value, list):
        items = [spaced(random_json5(rng, inner)) for inner in value]
    else:
        keys = {key: key if key.isalpha() else random_json5(rng, key) for key in value}
        items = [f"{spaced(keys[key])}:{spaced(random_json5(rng, value[key]))}" for key in value]
    body = ",".join(items) + rng.choice(["", ","] if items else [""]) + rng.choice(GAPS)
    return f"[{body}]" if isinstance(value, list) else f"{{{body}}}"


@pytest.mark.parametrize("seed", range(4))
def test_json5_is_changed_without_losing_a_comment(seed):
    rng = random.Random(seed)
    for _ in range(300):
        document = {"first": random_value(rng), "second": random_value(rng)}
        text = rng.choice(GAPS) + random_json5(rng, document) + rng.choice(GAPS)
        assert json5.loads(text) == document
        path, holder = rng.choice(list(containers(document)))
        key, value = "new" if isinstance(holder, dict) else len(holder), random_value(rng)

        added = json_text.put(text, (*path, key), value)
        restored = json_text.remove(added, (*path, key))

        assert restored == text if holder else "".join(restored.split()) == "".join(text.split())
        holder.update(new=value) if isinstance(holder, dict) else holder.append(value)
        assert json5.loads(added) == document
        key = rng.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
        del holder[key]
        assert json5.loads(json_text.remove(added, (*path, key))) == document


def test_json5_numbers_and_escapes_are_read():
    text = "{$a: [0x1F, +1, .5, 5., -Infinity], \\u0062: 'it\\'s \\x41\\\n\\ud83d\\ude00',}"
    assert json5.loads(text) == {"$a": [31, 1, 0.5, 5.0, float("-inf")], "b": "it's A😀"}


@pytest.mark.parametrize(
    "text", ["", "{", "{a}", "{a: b}", "[1 2]", "[,]", "{} x", "{} /*", "['a\n']", "{1: 2}"]
)
def test_what_is_not_json5_is_refused_with_its_place(text):
    with pytest.raises(ValueError, match="line 1"):
        json5.loads(text)

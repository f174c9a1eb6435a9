"""What reading and redaction cost on the real logs, as multiples of a bare `json.loads` pass.

python -m tests.benchmarks.reading
"""

import json

from memtui.text.secrets import redact
from memtui.trajectories import episodes, readers
from tests.benchmarks.harness import real_data, report, seconds

RUNS = 5


def main():
    data = real_data()
    expected = json.loads((data / "expected-counts.json").read_text())
    logs = [(counts["agent"], (data / name).read_bytes().splitlines()) for name, counts in expected.items()]

    def parse():
        for _, lines in logs:
            for line in lines:
                json.loads(line)

    def read():
        for agent, lines in logs:
            episodes.split(readers.read(agent, lines))

    steps = [step for agent, lines in logs for step in readers.read(agent, lines).steps]
    texts = [text for step in steps for text in (step.text, step.output, step.diff) if text]
    bare = seconds(parse, RUNS)
    report("read, split and judge", seconds(read, RUNS) / bare, detail=f"json.loads takes {bare:.2f} s")
    report("redact every step, uncut", seconds(lambda: [redact(text) for text in texts], RUNS) / bare)


if __name__ == "__main__":
    main()

"""`eval` before and after `train`, on real coding sessions and on household runs."""

from tests.benchmarks import datasets
from tests.benchmarks.harness import report, world


def measure(name, memory):
    show(f"{name}, before", memory.learning.evaluate())
    training = memory.learning.train()
    print(f"{name}: {'adopted' if training.adopted else 'not adopted'}: {training.reason}")
    sizes = f"fitted on {training.fitted_on}, tested on {training.tested_on}"
    report(f"{name}: gain on later tasks, default weights", training.before, detail=sizes)
    report(f"{name}: gain on later tasks, fitted weights", training.after)
    show(f"{name}, after", memory.learning.evaluate())


def show(name, evaluation):
    for score in evaluation.scores:
        detail = f"a file {score.files}, a command {score.commands}, {score.tokens:.0f} tokens"
        report(f"{name}: share named, {score.method}", score.named, detail=f"{detail}, n={evaluation.tasks}")


if __name__ == "__main__":
    with world():
        measure("git-sync", datasets.git_sync())
        measure("ALFWorld", datasets.alfworld().memory)

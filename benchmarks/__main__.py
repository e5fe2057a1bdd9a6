"""Makes seeded data, times whole processes in turn, checks that their results agree, and prints
a table.
"""

import argparse
import tempfile
from pathlib import Path
from statistics import median

from benchmarks.contests import Contest, contests
from benchmarks.measure import Reading, measure


def run(contest: Contest, repeats: int, folder: Path) -> str:
    for command in contest.setup:
        measure(command, folder)
    outputs = {
        name: f"out{number}.{contest.suffix}" for number, name in enumerate(contest.contestants)
    }
    readings: dict[str, list[Reading]] = {name: [] for name in outputs}
    for _ in range(repeats):
        for name, command in contest.contestants.items():
            for earlier in folder.glob(f"{outputs[name]}*"):
                earlier.unlink()
            readings[name].append(measure(command.format(out=outputs[name]), folder))
    ours, *others = outputs
    for name in set(others) & set(contest.equal):
        measure(f"-m benchmarks.check {outputs[ours]} {outputs[name]}", folder)
    seconds = {
        name: median(reading.seconds for reading in taken) for name, taken in readings.items()
    }
    memory = {name: max(reading.mebibytes for reading in taken) for name, taken in readings.items()}
    against = "; ".join(
        f"{name} **{seconds[name] / seconds[ours]:.2f}×** ({memory[name]:,.0f} MiB)"
        for name in others
    )
    return f"| {contest.title} | {seconds[ours]:.2f} | {memory[ours]:,.0f} | {against} |"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"any of: {', '.join(contests(0))} (default: all)")
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    known = contests(arguments.rows)
    if unknown := set(arguments.names) - set(known):
        parser.error(f"there is no benchmark {', '.join(unknown)}")
    print(
        "| Work | Seconds | Peak MiB | The other's time over scorepipe's, "
        "and its peak |\n| --- | --: | --: | --- |"
    )
    for name in arguments.names or known:
        with tempfile.TemporaryDirectory(prefix="scorepipe-benchmark-") as folder:
            print(run(known[name], arguments.repeats, Path(folder)), flush=True)


if __name__ == "__main__":
    main()

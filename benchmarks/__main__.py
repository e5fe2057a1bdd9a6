"""Makes seeded data, times whole processes in turn, checks that they agree, and prints a table."""

import argparse
import os
import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path
from statistics import median

from benchmarks.contests import Contest, contests
from benchmarks.measure import ROOT, Reading, measure

# Its imports and its set-up, with next to nothing to score.
START_UP = "-m pipeline catan table -o start.csv"


def _timed(
    command: str, output: str, folder: Path, cores: int | None = None, root: Path = ROOT
) -> Reading:
    for earlier in folder.glob(f"{output}*"):
        earlier.unlink()
    return measure(command.format(out=output), folder, cores, root)


def _speed_up(contest: Contest, usual: Reading, folder: Path) -> float:
    """How much faster two threads on two cores are than one on one, after start-up."""
    command = next(iter(contest.contestants.values()))
    output = f"cores.{contest.suffix}"
    one = _timed(f"{command} --threads 1", output, folder, cores=1)
    two = usual
    if len(os.sched_getaffinity(0)) > 2:
        two = _timed(f"{command} --threads 2", output, folder, cores=2)
    start_up = measure(START_UP, folder).seconds
    return (one.seconds - start_up) / (two.seconds - start_up)


def _unpacked(commit: str, folder: Path) -> Path:
    """The package as it was at that commit."""
    archive = subprocess.check_output(["git", "archive", commit, "pipeline"], cwd=ROOT)
    (folder / commit).mkdir()
    subprocess.run(["tar", "-x"], input=archive, cwd=folder / commit, check=True)
    return folder / commit


def run(contest: Contest, repeats: int, folder: Path, release: str | None) -> str:
    roots = {}
    if release:
        roots[release] = _unpacked(release, folder)
        command = contest.as_released or next(iter(contest.contestants.values()))
        contest = replace(contest, contestants={**contest.contestants, release: command})
        # Its first run would also compile it.
        measure(START_UP, folder, root=roots[release])
    for command in contest.setup:
        measure(command, folder)
    outputs = {
        name: f"out{number}.{contest.suffix}" for number, name in enumerate(contest.contestants)
    }
    readings: dict[str, list[Reading]] = {name: [] for name in outputs}
    ours, *others = outputs
    speed_ups = []
    for _ in range(repeats):
        for name, command in contest.contestants.items():
            readings[name].append(
                _timed(command, outputs[name], folder, root=roots.get(name, ROOT))
            )
            if name == ours and contest.scales and hasattr(os, "sched_setaffinity"):
                speed_ups.append(_speed_up(contest, readings[ours][-1], folder))
    for name in set(others) & set(contest.equal):
        measure(f"-m benchmarks.check {outputs[ours]} {outputs[name]}", folder)
    seconds = {
        name: median(reading.seconds for reading in taken) for name, taken in readings.items()
    }
    memory = {name: max(reading.mebibytes for reading in taken) for name, taken in readings.items()}
    against = "; ".join(
        f"{name} **{seconds[name] / seconds[ours]:.2f}×** ({memory[name]:,.0f} MiB)"
        + (", until it fails" if any(reading.failed for reading in readings[name]) else "")
        for name in others
    )
    speed_up = f"{median(speed_ups):.2f}" if speed_ups else ""
    return (
        f"| {contest.title} | {seconds[ours]:.2f} | {memory[ours]:,.0f} | {speed_up} | {against} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"any of: {', '.join(contests(0))} (default: all)")
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--release", metavar="COMMIT", help="also time this commit's scorepipe")
    parser.add_argument("--against", nargs="*", help="time only these others, and no single core")
    arguments = parser.parse_args()
    known = contests(arguments.rows)
    if unknown := set(arguments.names) - set(known):
        parser.error(f"there is no benchmark {', '.join(unknown)}")
    print("| Work | Seconds | Peak MiB | Two cores over one | The other's time over scorepipe's |")
    print("| --- | --: | --: | --: | --- |")
    for name in arguments.names or known:
        contest = known[name]
        if arguments.against is not None:
            wanted = ("scorepipe", *arguments.against)
            chosen = {name: own for name, own in contest.contestants.items() if name in wanted}
            contest = replace(contest, contestants=chosen, scales=False)
        with tempfile.TemporaryDirectory(prefix="scorepipe-benchmark-") as folder:
            print(run(contest, arguments.repeats, Path(folder), arguments.release), flush=True)


if __name__ == "__main__":
    main()

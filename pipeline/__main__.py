"""The entry point of `scorepipe`. It handles Ctrl-C before it imports anything slow."""

from pipeline.interrupts import interruptible


def main() -> None:
    with interruptible():
        from pipeline.cli.main import run_and_exit

        run_and_exit()


if __name__ == "__main__":
    main()

"""Where the program starts. It imports nothing slow until Ctrl+C can be caught."""

import gc
import signal
import sys


def main(*leading_arguments: str) -> None:
    try:
        from psyche.cli import table

        table.run([*leading_arguments, *sys.argv[1:]])
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    finally:
        gc.freeze()  # Python would otherwise search every module for garbage on its way out.


def server() -> None:
    main("serve")

"""The entry point of the `plackett` process."""

import gc
import io
import sys

# Most of a small job is importing, whose objects all survive; collecting them is wasted time.
_ALLOCATIONS_BETWEEN_COLLECTIONS = 500_000


def run() -> None:
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    if isinstance(sys.stdout, io.TextIOWrapper):  # Windows' code pages lack most symbols.
        sys.stdout.reconfigure(errors="backslashreplace")
    from plackett.cli.main import main

    try:
        # On Windows, Click would otherwise expand a pattern of shards, even a quoted one.
        main(prog_name="plackett", windows_expand_args=False)
    finally:
        gc.freeze()  # The same holds for the collection at exit.


if __name__ == "__main__":
    run()

"""The entry point of the `plackett` process."""

import gc

# Most of a small job is importing, whose objects all survive; collecting them is wasted time.
_ALLOCATIONS_BETWEEN_COLLECTIONS = 500_000


def run() -> None:
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    from plackett.cli.main import main

    try:
        main(prog_name="plackett")
    finally:
        gc.freeze()  # The same holds for the collection at exit.


if __name__ == "__main__":
    run()

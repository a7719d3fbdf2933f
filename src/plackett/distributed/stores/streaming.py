"""Shards streamed by one process: each is parsed once, then read back from a temporary file."""

import pickle
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from plackett.distributed.stores.store import Job, Tree, blocks_of, combined, tree_of
from plackett.support.errors import PlackettError
from plackett.support.progress import progress


class _Spool:
    """Values in a file with no name, which the system removes however the process ends."""

    def __init__(self, values: Iterable[Any]) -> None:
        self.starts: list[int] = []
        self.lock = threading.Lock()  # The probes for standard errors read from several threads.
        self.file = tempfile.TemporaryFile()  # noqa: SIM115
        try:
            for value in values:
                self.starts.append(self.file.tell())
                # Protocol 5 keeps arrays read-only, so kernels need no second signature.
                pickle.dump(value, self.file, protocol=5)
                del value
            self.file.flush()
        except BaseException:
            with suppress(OSError):
                self.file.close()
            raise

    def __getitem__(self, index: int) -> Any:
        with self.lock:
            self.file.seek(self.starts[index])
            return pickle.load(self.file)


class Stream:
    """A `Store` with one shard in memory at a time."""

    def __init__(self, values: Sequence[Any]) -> None:
        self.values: Sequence[Any] | _Spool = values
        self.count, self.blocks = len(values), blocks_of(len(values))

    def transform(self, work: Callable[..., Any], *arguments: Any) -> None:
        job = Job(work, arguments)

        def results() -> Iterator[Any]:
            for index in range(self.count):
                yield job(self.values[index])
                advance()

        with progress("Preparing shards", self.count) as advance, temporary_space():
            spool = _Spool(results())
        self.close()
        self.values = spool

    def total(
        self, work: Callable[..., Any], combine: Callable[[Any, Any], Any], *arguments: Any
    ) -> Any:
        return self._total(tree_of(len(self.blocks)), Job(work, arguments), combine)

    def _total(self, node: Tree, job: Job, combine: Callable[[Any, Any], Any]) -> Any:
        if isinstance(node, list):
            return combined(combine, (self._total(branch, job, combine) for branch in node))
        return combined(combine, (job(self.values[index]) for index in self.blocks[node]))

    def each(self, work: Callable[[Any], Any]) -> Iterator[Any]:
        for index in range(self.count):
            if (result := Job(work)(self.values[index])) is not None:
                yield result

    def close(self) -> None:
        if isinstance(self.values, _Spool):
            self.values.file.close()


@contextmanager
def temporary_space() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise PlackettError(
            f"cannot keep the shards in the temporary folder: {error.strerror or error}; set "
            "TMPDIR to a folder with room for them"
        ) from error

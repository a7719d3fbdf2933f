"""Any result's page as a file."""

from collections.abc import Callable
from dataclasses import replace

from plackett.reporting.page import Page, render
from plackett.support.errors import PlackettError
from plackett.support.file_names import check_report_name
from plackett.support.files import FilePath, check_writable, written_whole
from plackett.support.forks import require_polars
from plackett.support.text import quoted


def write_page(make: Callable[[], Page], path: FilePath, title: str | None) -> None:
    """The page is made only once the destination is known to be good."""
    require_polars()
    if not isinstance(title, str | None):
        raise PlackettError(f"title is {quoted(title)}; expected text")
    check_report_name(path)
    check_writable(path)
    html = render(replace(make(), heading=(title or "").strip()))
    with written_whole(path) as draft:
        draft.write_text(html, encoding="utf-8", errors="replace", newline="\n")

"""CSV files, as typed or as a spreadsheet saves them."""

import contextlib
import csv
import io
import os
from collections.abc import Callable, Iterator, Sequence
from itertools import islice

from ..errors import FileError
from .files import MAX_BYTES, read_text

MAX_TITLE_ROWS = 50


def _rows(text: str, separator: str, strict: bool = False) -> Iterator[list[str]]:
    for cells in csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=strict):
        yield [" ".join(cell.split()) for cell in cells]


def _lowered(cells: list[str]) -> list[str]:
    return [cell.lower().replace(" ", "_") for cell in cells]


def _find_header(
    text: str, path: str | os.PathLike[str], columns: Sequence[str]
) -> tuple[str, int, list[str]]:
    """The separator, number and cells of the first row that names the most columns."""
    candidates = [(",", 1, [""])]
    for separator in ",;\t|":
        with contextlib.suppress(csv.Error):  # Reading the rows will name the one at fault.
            for row, cells in enumerate(islice(_rows(text, separator), MAX_TITLE_ROWS + 1), 1):
                candidates.append((separator, row, _lowered(cells)))
    separator, row, header = max(candidates, key=lambda each: len(set(columns) & set(each[2])))
    missing = [column for column in columns if column not in header]
    if len(missing) == len(columns):
        raise FileError(f"{path} has no header in its first {MAX_TITLE_ROWS + 1} rows: {','.join(columns)}")
    if missing:
        raise FileError(f"{path}, row {row}: the header lacks {', '.join(missing)}")
    return separator, row, header


def read_sheet(
    path: str | os.PathLike[str],
    columns: Sequence[str],
    optional: Sequence[str],
    take: Callable[[dict[str, str]], object],
    limit: int = MAX_BYTES,
) -> None:
    """Give `take` the cells of each row, by column. Its ValueError gets the row's number, from 1."""
    text = read_text(path, limit)
    separator, header_row, header = _find_header(text, path, columns)
    for column in (*columns, *optional):
        if header.count(column) > 1:
            raise FileError(f"{path}, row {header_row}: the header has {column} twice")
    row = 0
    try:
        for cells in _rows(text, separator, strict=True):
            if row >= header_row and any(cells) and _lowered(cells) != header:
                if any(cells[len(header) :]):
                    raise ValueError(
                        "it has more cells than the header; put quotes round a name that holds a separator"
                    )
                take(dict(zip(header, cells, strict=False)))
            row += 1
    except (ValueError, csv.Error) as error:
        cause = f"check its quotation marks ({error})" if isinstance(error, csv.Error) else error
        raise FileError(f"{path}, row {row + 1}: {cause}") from None

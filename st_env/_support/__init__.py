"""What every package needs and no game decides: files, checks of input, seeds and missing extras."""

from .checks import (
    Bool,
    Float,
    Int,
    Model,
    Number,
    Word,
    brief,
    checked,
    is_format,
    nearest,
    one_of,
    printable,
    tidy_keys,
    whole_number,
    word,
)
from .extras import require
from .files import (
    MAX_BYTES,
    MAX_DEPTH,
    decode,
    encodable,
    parse_json,
    parse_toml,
    read_json,
    read_toml,
    replace_file,
    write_atomically,
)
from .seeds import generators
from .sheets import read_sheet
from .strict import as_written
from .versions import Versions, going_on_with, unversioned, versions_now, with_plain_names

"""Files: what one is, and what the model gets for it. Other packages use only these names.

`readers.py` chooses the reader for a file, and says what a reader must do.
"""

from .file import UNNAMED, File, describe
from .kinds import hint_for, text_chunk
from .readers import as_the_host_reads_it, convert, is_source

__all__ = [
    "UNNAMED",
    "File",
    "as_the_host_reads_it",
    "convert",
    "describe",
    "hint_for",
    "is_source",
    "text_chunk",
]

"""Bytes to text, for every text format: encodings, line ends, and bounds on how much is read."""

import codecs
import io
from collections.abc import Iterable, Iterator
from typing import BinaryIO

from gridwalk.errors import InputError, LimitError
from gridwalk.limits import max_cells, over_limit

_CHUNK_BYTES = 1 << 18
_LONGEST_LINE = 1 << 27
_SLACK = 1 << 20
# UTF-32 comes first: its little-endian mark begins with UTF-16's.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_NOT_TEXT = {
    b"PK\x03\x04": "a zip archive or a spreadsheet",
    b"\x1f\x8b": "gzip data",
    b"\x89PNG": "a PNG image",
    b"II*\0": "a TIFF image",
    b"MM\0*": "a TIFF image",
}


def _as_windows_text(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error("gridwalk.cp1252", _as_windows_text)


def _decoder(head: bytes) -> codecs.IncrementalDecoder:
    for magic, kind in _NOT_TEXT.items():
        if head.startswith(magic):
            raise InputError(f"this is {kind} (expected text)", line=1)
    for mark, encoding in _MARKS.items():
        if head.startswith(mark):
            return codecs.getincrementaldecoder(encoding)()
    zeros = [byte == 0 for byte in head]
    if zeros in ([False, True, False, True], [True, False, True, False]):
        return codecs.getincrementaldecoder("utf-16-be" if zeros[0] else "utf-16-le")()
    return codecs.getincrementaldecoder("utf-8")("gridwalk.cp1252")


def read_chunks(stream: BinaryIO) -> Iterator[str]:
    """The stream's text as it arrives, with every line end as "\\n"."""
    data = stream.read(4)
    decoder = io.IncrementalNewlineDecoder(_decoder(data), translate=True)
    read_some = getattr(stream, "read1", stream.read)
    line, at_start = 1, True
    while True:
        try:
            text = decoder.decode(data, final=not data)
        except UnicodeError as error:
            encoding = getattr(error, "encoding", "Unicode")
            raise InputError(
                f"broken {encoding}, here or later (expected text)", line=line
            ) from None
        if at_start:
            text = text.lstrip("\ufeff")
            at_start = not text
        if "\0" in text:
            line += text.count("\n", 0, text.index("\0"))
            raise InputError("'\\x00' is binary data (expected text)", line=line)
        line += text.count("\n")
        yield text
        if not data:
            return
        data = read_some(_CHUNK_BYTES)


def read_lines(stream: BinaryIO) -> Iterator[str]:
    """The stream's lines, each with its "\\n" if it has one."""
    longest = min(_LONGEST_LINE, 64 * max_cells() + _SLACK)
    pieces: list[str] = []
    length = number = 0
    for chunk in read_chunks(stream):
        *ended, rest = chunk.split("\n")
        for piece in ended:
            yield "".join([*pieces, piece, "\n"])
            pieces, length, number = [], 0, number + 1
        pieces.append(rest)
        length += len(rest)
        if length > longest:
            raise LimitError(f"above the limit of {longest:,} characters", line=number + 1)
    if length:
        yield "".join(pieces)


def read_words(stream: BinaryIO) -> Iterator[tuple[int, list[str]]]:
    """The number and the words of each line that is not blank."""
    for number, line in enumerate(read_lines(stream), 1):
        if words := line.split():
            yield number, words


def join_grid(chunks: Iterable[str]) -> str:
    """All the text of a grid with one character a cell. It stops at the limit on cells."""
    limit = max_cells()
    kept: list[str] = []
    cells = blanks = 0
    for chunk in chunks:
        blank = chunk.count("\n") + chunk.count(" ") + chunk.count("\t")
        cells, blanks = cells + len(chunk) - blank, blanks + blank
        if cells > limit or blanks > 2 * limit + _SLACK:
            raise over_limit("the text")
        kept.append(chunk)
    return "".join(kept)


def read_grid_text(stream: BinaryIO) -> str:
    return join_grid(read_chunks(stream))


def split_lines(text: object) -> list[str]:
    """The lines of text that a program handed over, which may not have been through a decoder."""
    if not isinstance(text, str):
        raise InputError(f"cannot parse {type(text).__name__} (expected text; `read` opens files)")
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n").split("\n")

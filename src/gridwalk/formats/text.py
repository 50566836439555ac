"""Bytes to text, for every text format: encodings, line ends, and bounds on how much is read."""

import codecs
import io
import re
from collections.abc import Iterable, Iterator
from typing import BinaryIO

from gridwalk.errors import InputError, LimitError
from gridwalk.limits import max_cells, over_limit

_BLOCK_BYTES = 1 << 18
_LONGEST_WORD = 1000
_LONGEST_LINE = 1 << 27
_SLACK = 1 << 20
# Only the wide encodings have zero bytes in them.
_NARROW, _WIDE = ["utf_8", "cp1252", "latin_1"], ["utf_16", "utf_16_le", "utf_16_be", "utf_32"]
_NOT_TEXT = {
    b"PK\x03\x04": "a zip archive or a spreadsheet",
    b"\x1f\x8b": "gzip data",
    b"\x89PNG": "a PNG image",
    b"II*\0": "a TIFF image",
    b"MM\0*": "a TIFF image",
}


def _blocks(stream: BinaryIO) -> Iterator[bytes]:
    """The bytes as they arrive, in blocks that end between two characters of any encoding."""
    while block := getattr(stream, "read1", stream.read)(_BLOCK_BYTES):
        for _ in range(_LONGEST_WORD):
            is_plain_line = block.endswith(b"\n") and b"\0" not in block
            is_whole = is_plain_line or (len(block) % 4 == 0 and block[-4:].isascii())
            if is_whole or not (more := stream.read(1)):
                break
            block += more
        yield block


def _encoding(block: bytes) -> str:
    from charset_normalizer import from_bytes

    encodings = _WIDE if b"\0" in block else _NARROW
    readings = from_bytes(block, threshold=100, cp_isolation=encodings, preemptive_behaviour=False)
    # Our formats are nearly all ASCII, so the right reading has the fewest other characters.
    best = min(readings, key=lambda text: len(re.sub(r"[\t-~]+", "", str(text))), default=None)
    # A wide reading with no ASCII at all is binary data, in which the caller finds the zeros.
    return best.encoding if best and re.search(r"[\t-~]", str(best)) else "latin_1"


def read_chunks(stream: BinaryIO) -> Iterator[str]:
    """The stream's text as it arrives, with every line end as "\\n"."""
    decoder, line_ends = None, io.IncrementalNewlineDecoder(None, translate=True)
    line = 1
    for number, block in enumerate(_blocks(stream)):
        for magic, kind in _NOT_TEXT.items():
            if number == 0 and block.startswith(magic):
                raise InputError(f"this is {kind} (expected text)", line=1)
        # Plain ASCII says nothing about the encoding, and needs none.
        if decoder is None and (b"\0" in block or not block.isascii()):
            decoder = codecs.getincrementaldecoder(_encoding(block))()
        try:
            text = line_ends.decode(decoder.decode(block) if decoder else block.decode())
        except UnicodeError:
            message = "the encoding changes here or later (expected one for the whole file)"
            raise InputError(message, line=line) from None
        if "\0" in text:
            line += text.count("\n", 0, text.index("\0"))
            raise InputError("'\\x00' is binary data (expected text)", line=line)
        line += text.count("\n")
        yield text if number else text.lstrip("\ufeff")
    yield line_ends.decode("", final=True)


def read_lines(stream: BinaryIO) -> Iterator[str]:
    """The stream's lines, each with its "\\n" if it has one."""
    return as_lines(read_chunks(stream))


def as_lines(chunks: Iterable[str]) -> Iterator[str]:
    longest = min(_LONGEST_LINE, 64 * max_cells() + _SLACK)
    pieces: list[str] = []
    length = number = 0
    for chunk in chunks:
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

"""The usual grid of letters in one pass: equal rows, with nothing but "\\n" between them.

With `bytes.translate` in its place, a full-size cave or hill takes about an eighth longer.
"""

from cython import NULL, cast, declare, pointer
from cython.cimports.cpython.bytes import PyBytes_AS_STRING, PyBytes_FromStringAndSize
from cython.cimports.cpython.unicode import PyUnicode_AsUTF8
from cython.cimports.gridwalk.native.types import Index
from cython.cimports.libc.stdint import uint8_t
from cython.cimports.libc.string import memchr, memcpy, memset

_STRAY = declare(uint8_t, 0xFF)


def encode_tidy(text: str, width: Index, runs: list) -> bytes | None:
    """Each letter's code, or None if a letter is stray or a row differs.

    `runs` holds the first letter, the length and the first code of each run of the alphabet. A
    pass for each run is quicker than a table, because the compiler vectorises it.
    """
    length: Index = len(text)
    height: Index = (length + 1) // (width + 1)
    if length > height * (width + 1) or not text.isascii():
        return None
    result = PyBytes_FromStringAndSize(NULL, width * height)
    codes = cast(pointer[uint8_t], PyBytes_AS_STRING(result))
    source = cast(pointer[uint8_t], PyUnicode_AsUTF8(text))
    joined = PyBytes_FromStringAndSize(NULL, width * height)
    letters = cast(pointer[uint8_t], PyBytes_AS_STRING(joined))
    index: Index
    for index in range(height):
        end: Index = index * (width + 1) + width
        if end < length and source[end] != ord("\n"):
            return None
        memcpy(letters + index * width, source + end - width, width)
    memset(codes, _STRAY, width * height)
    first: uint8_t
    count: uint8_t
    first_code: uint8_t
    for first, count, first_code in runs:
        for index in range(width * height):
            place: uint8_t = letters[index] - first
            code: uint8_t = place + first_code
            codes[index] &= code if place < count else 0xFF
    return None if memchr(codes, _STRAY, width * height) else result


def spell_hill(codes: bytes, start: Index, end: Index) -> tuple[bytes, bytes]:
    """A hill's levels and its letters, from the codes of those letters."""
    size: Index = len(codes)
    result = PyBytes_FromStringAndSize(codes, size), PyBytes_FromStringAndSize(NULL, size)
    levels = cast(pointer[uint8_t], PyBytes_AS_STRING(result[0]))
    letters = cast(pointer[uint8_t], PyBytes_AS_STRING(result[1]))
    index: Index
    for index in range(size):
        letters[index] = levels[index] + ord("a")
    levels[start], letters[start] = 0, ord("S")
    levels[end], letters[end] = 25, ord("E")
    return result

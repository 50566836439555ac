"""The usual grid of letters, quickly: equal rows, with nothing but "\\n" between them."""

import cython
from cython.cimports.cpython.bytes import PyBytes_AS_STRING, PyBytes_FromStringAndSize
from cython.cimports.cpython.unicode import PyUnicode_AsUTF8
from cython.cimports.libc.string import memchr, memmove, memset


def encode_tidy(text: str, width: cython.Py_ssize_t, spans: bytes) -> bytes | None:
    """Each letter's code, or None if a letter is stray or a row differs.

    `spans` holds three bytes for each run of the alphabet: its first letter, its length, and its
    first code. A pass for each run is quicker than a table, because the compiler vectorises it.
    """
    length: cython.Py_ssize_t = len(text)
    height: cython.Py_ssize_t = (length + 1) // (width + 1)
    if length > height * (width + 1) or not text.isascii():
        return None
    result = PyBytes_FromStringAndSize(cython.NULL, length)
    letters = cython.cast(cython.p_uchar, PyUnicode_AsUTF8(text))
    codes = cython.cast(cython.p_uchar, PyBytes_AS_STRING(result))
    memset(codes, 255, length)
    index: cython.Py_ssize_t
    span: cython.Py_ssize_t
    for span in range(0, len(spans), 3):
        first: cython.uchar = spans[span]
        count: cython.uchar = spans[span + 1]
        first_code: cython.uchar = spans[span + 2]
        for index in range(length):
            place: cython.uchar = letters[index] - first
            code: cython.uchar = place + first_code
            codes[index] &= code if place < count else 255
    for index in range(height):
        end: cython.Py_ssize_t = index * (width + 1) + width
        if end < length and letters[end] != ord("\n"):
            return None
        memmove(codes + index * width, codes + end - width, width)
    return None if memchr(codes, 255, width * height) else result[: width * height]

"""The usual grid of letters in one pass: equal rows, with nothing but "\\n" between them."""

import cython
from cython.cimports.cpython.bytes import PyBytes_AS_STRING, PyBytes_FromStringAndSize
from cython.cimports.cpython.unicode import PyUnicode_AsUTF8


def encode_tidy(text: str, width: cython.Py_ssize_t, table: bytes) -> bytes | None:
    """Each letter's code from `table`, or None if one has the code 255 or a row differs."""
    length: cython.Py_ssize_t = len(text)
    height: cython.Py_ssize_t = (length + 1) // (width + 1)
    if length > height * (width + 1) or not text.isascii():
        return None
    result = PyBytes_FromStringAndSize(cython.NULL, width * height)
    letters = cython.cast(cython.p_uchar, PyUnicode_AsUTF8(text))
    codes = cython.cast(cython.p_uchar, PyBytes_AS_STRING(result))
    code_of = cython.cast(cython.p_uchar, PyBytes_AS_STRING(table))
    x: cython.Py_ssize_t
    y: cython.Py_ssize_t
    for y in range(height):
        every: cython.uchar = 0
        for x in range(width):
            code: cython.uchar = code_of[letters[x]]
            codes[x] = code
            every |= code
        if every == 255 or (y * (width + 1) + width < length and letters[width] != ord("\n")):
            return None
        letters, codes = letters + width + 1, codes + width
    return result

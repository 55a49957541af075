"""Finds the cells of delimited text and reads their numbers, making no Python object a cell."""

from cpython.conversion cimport PyOS_string_to_double
from libc.math cimport INFINITY, NAN, fma
from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memcmp, memcpy

import numpy as np

cdef enum:
    LONGEST_NUMBER = 63
    EXACT_POWERS = 23

cdef double[EXACT_POWERS] TENS
TENS[:] = [float(10**power) for power in range(EXACT_POWERS)]


cdef inline Py_ssize_t past_quotes(
    const char* text, Py_ssize_t start, Py_ssize_t size, char separator
) noexcept nogil:
    """The end of a quoted cell; `start` if its quote is a stray one, which then is a letter."""
    cdef Py_ssize_t at = start + 1, after
    while at < size:
        if text[at] == c'"':
            if at + 1 < size and text[at + 1] == c'"' and text[at - 1] != c"\\":
                at += 1
            else:
                after = at + 1
                while separator != c" " and after < size and text[after] == c" ":
                    after += 1
                if after == size or text[after] == separator or text[after] == c"\n":
                    return at + 1
                if text[at - 1] != c"\\":
                    break
        at += 1
    return start


cdef inline bint has_end(const char* text, unsigned char separator) noexcept nogil:
    """Whether any of eight bytes is the separator or a newline."""
    cdef uint64_t word, ones = 0x0101010101010101ULL
    memcpy(&word, text, 8)
    cdef uint64_t a = word ^ (ones * separator), b = word ^ (ones * 10)
    return (((a - ones) & ~a) | ((b - ones) & ~b)) & (ones << 7) != 0


def split(bytes data not None, char separator):
    """Where each cell ends, after a leading -1; and for each row, its first cell, the byte it
    starts at, its cells up to the last that is not blank, and how many are not blank."""
    cdef const char* text = data
    cdef Py_ssize_t size = len(data), at = 0, start, n_cells = 0, n_rows = 0, first
    cdef Py_ssize_t most_rows = 1, most_cells = 1
    cdef unsigned char newlines, separators  # narrow sums vectorise well
    for first in range(0, size, 240):
        newlines = separators = 0
        for start in range(first, min(first + 240, size)):
            newlines += text[start] == c"\n"
            separators += text[start] == separator
        most_rows += newlines
        most_cells += separators
    all_ends = np.empty(most_rows + most_cells, dtype=np.int64)
    all_rows = np.zeros((most_rows + 1, 4), dtype=np.int64)
    cdef int64_t[::1] ends = all_ends
    cdef int64_t[:, ::1] rows = all_rows
    ends[0] = -1
    with nogil:
        while at < size:
            first = n_cells
            rows[n_rows, 0], rows[n_rows, 1] = first, at
            while True:
                while at < size and text[at] == c" ":
                    at += 1
                start = at
                if at < size and text[at] == c'"':
                    at = past_quotes(text, at, size, separator)
                while at + 8 <= size and not has_end(text + at, separator):
                    at += 8
                while at < size and text[at] != separator and text[at] != c"\n":
                    at += 1
                n_cells += 1
                ends[n_cells] = at
                if at > start and not (at == start + 2 and memcmp(text + start, b'""', 2) == 0):
                    rows[n_rows, 2] = n_cells - first
                    rows[n_rows, 3] += 1
                at += 1
                if at > size or text[at - 1] == c"\n":
                    break
            n_rows += 1
    rows[n_rows, 0] = n_cells
    return all_ends[:n_cells + 1], all_rows[:n_rows + 1]


cdef inline const char* past_digits(const char* at, const char* end, uint64_t* digits) noexcept:
    cdef uint64_t number = digits[0]
    while at < end and <unsigned char>(at[0] - c"0") < 10:
        number = 10 * number + (at[0] - c"0")
        at += 1
    digits[0] = number
    return at


cdef inline double parse(const char* at, const char* end, char point) except? -1:
    """The correctly rounded number; NaN if blank or NA; infinity for anything else."""
    cdef char[LONGEST_NUMBER + 1] copy
    cdef uint64_t digits = 0
    cdef int n_digits = 0, decimals = 0, power = 0, index
    cdef bint downward
    cdef double value, ten, rest
    while at < end and (at[0] == c" " or at[0] == c'"'):
        at += 1
    while at < end and ((end - 1)[0] == c" " or (end - 1)[0] == c'"'):
        end -= 1
    if at == end or (end - at == 2 and at[0] == c"N" and at[1] == c"A"):
        return NAN
    if end - at > LONGEST_NUMBER:
        return INFINITY
    cdef double sign = 1 - 2 * (at[0] == c"-")
    at += (at[0] == c"-") | (at[0] == c"+")
    cdef const char* start = at
    at = past_digits(at, end, &digits)
    n_digits = at - start
    if at < end and at[0] == point:
        decimals = past_digits(at + 1, end, &digits) - at - 1
        n_digits += decimals
        at += decimals + 1
    if n_digits == 0:
        return INFINITY
    if n_digits > 18:  # leading zeros cannot overflow
        index = 0
        while start + index < at and (start[index] == c"0" or start[index] == point):
            n_digits -= start[index] == c"0"
            index += 1
    if at < end:
        if (at[0] != c"e" and at[0] != c"E") or at + 1 == end:
            return INFINITY
        downward = at[1] == c"-"
        at += 1 + (downward or at[1] == c"+")
        if not 0 < end - at < 5:
            return INFINITY
        while at < end:
            if not c"0" <= at[0] <= c"9":
                return INFINITY
            power = 10 * power + (at[0] - c"0")
            at += 1
        decimals += power if downward else -power
    if n_digits <= 18 and -EXACT_POWERS < decimals < EXACT_POWERS:
        value, ten = <double><int64_t>digits, TENS[decimals if decimals > 0 else -decimals]
        if digits >> 53 == 0:  # both are exact, so there is one rounding
            return sign * (value / ten if decimals > 0 else value * ten)
        if decimals > 0:  # correct the quotient by its remainder, unless that is near a tie
            rest = <double>(<int64_t>digits - <int64_t>value)
            rest = (fma(-(value / ten), ten, value) + rest) / ten
            value /= ten
            if value + rest * 1.000001 == value + rest * 0.999999:
                return sign * (value + rest)
    memcpy(copy, start, end - start)
    copy[end - start] = 0
    for index in range(end - start):
        if copy[index] == point:
            copy[index] = c"."
    return sign * PyOS_string_to_double(copy, NULL, NULL)


def numbers(
    bytes data not None,
    const int64_t[:] ends not None,
    const int64_t[:] firsts not None,
    const int64_t[:] widths not None,
    const int64_t[:] columns not None,
    char point,
):
    """(rows, columns), given each row's first cell and width. A cell past the row's end is NaN."""
    if firsts.shape[0] != widths.shape[0]:
        raise ValueError("each row needs a first cell and a width")
    result = np.empty((firsts.shape[0], columns.shape[0]))
    cdef double[:, ::1] values = result
    cdef const char* text = data
    cdef Py_ssize_t row, column, cell, size = len(data), n_cells = ends.shape[0] - 1
    for row in range(firsts.shape[0]):
        if not (0 <= firsts[row] <= n_cells and 0 <= widths[row] <= n_cells - firsts[row]):
            raise ValueError("a row lies outside the cells")
        for column in range(columns.shape[0]):
            if not 0 <= columns[column] < widths[row]:
                values[row, column] = NAN
                continue
            cell = firsts[row] + columns[column]
            if not -1 <= ends[cell] < ends[cell + 1] <= size:
                raise ValueError("a cell lies outside the text")
            values[row, column] = parse(text + ends[cell] + 1, text + ends[cell + 1], point)
    return result

/* What one query lays over the map: extra costs, and cells to avoid.

   A user's array is read where it lies, in its own type and strides, and only at the cells that the
   search meets. So its values are checked here, and not beforehand. */
#ifndef GRIDWALK_OVERLAY_H
#define GRIDWALK_OVERLAY_H
#include <Python.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

/* The types that can be read in place, by their letters in Python's `struct`. A long double comes
   here only where NumPy's is the same as a double, as on Windows and Apple silicon. */
#define LIVE_TYPES(ROW) \
    ROW('d', double) ROW('g', double) ROW('f', float) \
    ROW('?', uint8_t) ROW('b', int8_t) ROW('B', uint8_t) \
    ROW('h', short) ROW('H', unsigned short) ROW('i', int) ROW('I', unsigned) \
    ROW('l', long) ROW('L', unsigned long) ROW('q', long long) ROW('Q', unsigned long long)

typedef struct {
    /* NULL if there is no such array. */
    const char *data;
    char type;
    /* Bytes from one cell to the next, and how many more from a row's end to the next row. */
    Py_ssize_t step, gap;
} LiveArray;

/* A cell's flags. */
enum { LISTED_TO_AVOID = 1, OWN_PLACE = 2 };

typedef struct {
    uint32_t width;
    LiveArray extra, avoid;
    /* NULL if nothing is avoided. */
    uint8_t *flags;
    /* A cell whose extra cost is negative or NaN, or -1. */
    Py_ssize_t fault;
} Overlay;

#define AS_LIVE_CASE(letter, type) case letter: { type value; memcpy(&value, item, sizeof value); return (double)value; }
static inline double live_value(const LiveArray *array, uint32_t width, Py_ssize_t cell) {
    const char *item = array->data + cell * array->step;
    if (array->gap) item += (Py_ssize_t)((uint32_t)cell / width) * array->gap;
    switch (array->type) { LIVE_TYPES(AS_LIVE_CASE) }
    return NAN;
}

/* What entering a cell costs besides the move. */
static inline double entry_cost(Overlay *overlay, Py_ssize_t cell) {
    if (overlay->flags && !(overlay->flags[cell] & OWN_PLACE)) {
        if (overlay->flags[cell] || (overlay->avoid.data && live_value(&overlay->avoid, overlay->width, cell)))
            return INFINITY;
    }
    double cost = overlay->extra.data ? live_value(&overlay->extra, overlay->width, cell) : 0;
    if (cost >= 0) return cost;
    overlay->fault = cell;
    return INFINITY;
}
#endif

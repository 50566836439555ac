/* A grid as the searches see it. graph.pxd declares the same for Cython. */

#ifndef GRIDWALK_GRAPH_H
#define GRIDWALK_GRAPH_H

#include <Python.h>
#include <stdint.h>

#include "gridwalk/search/kernels/overlay.h"

/* Directions are numbered as in geometry.MOVES, so `direction ^ 1` is the way back. */
enum { EAST, WEST, SOUTH, NORTH, SOUTH_EAST, NORTH_WEST, NORTH_EAST, SOUTH_WEST };
enum { FIRST_DIAGONAL = 4, FIRST_KNIGHT = 8, MOST_DIRECTIONS = 16 };

/* How heights are stored. The wide kinds are for integers that a double cannot hold. SMALL is for
   integers from 0 to 127, whose moves are mapped 16 at a time; with floats in their place, a
   full-size hill takes about half as long again. */
enum { FLAT, FLOAT32, FLOAT64, WIDE_SIGNED, WIDE_UNSIGNED, SMALL };

/* Kernels copy this, so that the compiler knows that no store changes it. */
typedef struct {
    Py_ssize_t width, height, size;
    int32_t directions, dx[MOST_DIRECTIONS], dy[MOST_DIRECTIONS];
    Py_ssize_t offsets[MOST_DIRECTIONS];
    /* From a move's first cell to the two that it passes between or crosses. */
    Py_ssize_t sides[MOST_DIRECTIONS][2];
    uint8_t *blocked;
    /* Bit d of a cell's byte allows move d. Knight's moves are in a second plane. */
    uint8_t *moves;
    /* Every allowed move is reversible; a diagonal needs no cell beside it open. */
    int is_two_way, cuts_corners;
    void *heights;
    int32_t height_kind;
    double *friction, *toll;
    /* A move pays the friction and toll of the cell that it enters, and not the mean. */
    int charges_entered;
    /* What one query adds, or NULL. */
    Overlay *overlay;
    /* Metres for each direction, for all rows or, with `runs_by_row`, for each. */
    double *runs;
    int runs_by_row;
    /* A row of costs.h, unless there is a table of a user's function. */
    int32_t cost_code;
    int needs_slope;
    double *table;
    /* The search runs against the direction of travel. */
    int reverse;
    /* No move in direction d costs less than least[d]. */
    double least[MOST_DIRECTIONS];
} Graph;

#endif

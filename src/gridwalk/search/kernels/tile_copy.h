/* Copying between the grid and a tile's striped planes. */

#ifndef GRIDWALK_TILE_COPY_H
#define GRIDWALK_TILE_COPY_H

#include "gridwalk/native/lanes.h"
#include "gridwalk/search/kernels/tile.h"

/* Where vector j of row r begins. Both count from -1, which is the halo. */
#define AT(r, j) (((r) + 1) * PITCH + ((j) + 2) * LANES)

typedef enum { OF_DOUBLES, OF_SINGLES, OF_BYTES } Kind;

/* Where column c is within a row. */
ALWAYS_INLINE int striped(int c) {
    if (c < 0) return -LANES;
    return c >= SIDE ? SPAN * LANES + LANES - 1 : c % SPAN * LANES + c / SPAN;
}

/* Where the cell at x and y from the block's corner is in a plane. */
ALWAYS_INLINE int place_of(const Tile *tile, int x, int y) {
    return tile->is_transposed ? AT(x, 0) + striped(y) : AT(y, 0) + striped(x);
}

ALWAYS_INLINE int is_whole(const Graph *graph, const Tile *tile) {
    return tile->x + SIDE <= graph->width && tile->y + SIDE <= graph->height;
}

ALWAYS_INLINE double item(const void *layer, Kind kind, Py_ssize_t cell) {
    if (kind == OF_BYTES) return ((const uint8_t *)layer)[cell];
    return kind == OF_SINGLES ? ((const float *)layer)[cell] : ((const double *)layer)[cell];
}

/* A cell's value, or `outside` if it is off the grid. */
ALWAYS_INLINE double value_at(
    const Graph *graph, const void *layer, Kind kind, Py_ssize_t x, Py_ssize_t y, double outside
) {
    int is_inside = (size_t)x < (size_t)graph->width && (size_t)y < (size_t)graph->height;
    return is_inside ? item(layer, kind, y * graph->width + x) : outside;
}

ALWAYS_INLINE Lanes load_items(const void *layer, Kind kind, Py_ssize_t cell) {
    if (kind == OF_DOUBLES) return load((const double *)layer + cell);
    if (kind == OF_SINGLES) return load_singles((const float *)layer + cell);
    return load_bytes((const uint8_t *)layer + cell);
}

/* Fill the inner lanes of a row's first and last vector from the row itself. */
ALWAYS_INLINE void repeat_ends(double *row) {
    store(row - LANES, shift_up(load(row + (SPAN - 1) * LANES), load(row - LANES)));
    store(row + SPAN * LANES, shift_down(load(row), load(row + SPAN * LANES)));
}

/* Striping is a 4 x 4 transpose of stretches that lie SPAN cells apart: along the grid's row, or
   in a transposed tile down its column. This runs its argument for each such group. */
#define FOR_EACH_GROUP(...) \
    Py_ssize_t corner = tile->y * graph->width + tile->x; \
    int turned = tile->is_transposed, next = turned ? PITCH : LANES; \
    Py_ssize_t apart = turned ? SPAN * graph->width : SPAN; \
    for (int y = 0; y < (turned ? SPAN : SIDE); y++) \
        for (int x = 0; x < (turned ? SIDE : SPAN); x += LANES) { \
            Py_ssize_t cell = corner + y * graph->width + x; \
            int place = turned ? AT(x, y) : AT(y, x); \
            Lanes m[LANES]; \
            __VA_ARGS__ \
        }

/* Whether the grid goes on for this many cells all around the block. */
ALWAYS_INLINE int has_halo(const Graph *graph, const Tile *tile, int halo) {
    return tile->x && tile->y && tile->x + SIDE + halo <= graph->width && tile->y + SIDE + halo <= graph->height;
}

ALWAYS_INLINE void copy_ring(
    const Graph *graph, const Tile *tile, double *plane, const void *layer, Kind kind, double outside, int is_safe
) {
    const Py_ssize_t width = graph->width, corner = tile->y * width + tile->x;
    const Py_ssize_t next_row = tile->is_transposed ? 1 : width, next_column = tile->is_transposed ? width : 1;
#define COPY(r, c) plane[AT(r, 0) + striped(c)] = is_safe ? item(layer, kind, corner + (r) * next_row + (c) * next_column) \
    : value_at(graph, layer, kind, tile->x + (tile->is_transposed ? (r) : (c)), tile->y + (tile->is_transposed ? (c) : (r)), outside)
    for (int r = -1; r <= SIDE; r++) COPY(r, -1), COPY(r, SIDE);
    for (unsigned lane = 0; lane < LANES; lane++)
        for (unsigned j = 0; j < SPAN; j++) COPY(-1, (int)(lane * SPAN + j)), COPY(SIDE, (int)(lane * SPAN + j));
#undef COPY
}

ALWAYS_INLINE void copy_halo(
    const Graph *graph, const Tile *tile, double *plane, const void *layer, Kind kind, double outside
) {
    if (has_halo(graph, tile, 1)) copy_ring(graph, tile, plane, layer, kind, outside, 1);
    else copy_ring(graph, tile, plane, layer, kind, outside, 0);
    repeat_ends(plane + AT(-1, 0));
    repeat_ends(plane + AT(SIDE, 0));
}

ALWAYS_INLINE void copy_in(
    const Graph *graph, const Tile *tile, double *plane, const void *layer, Kind kind, double outside
) {
    if (is_whole(graph, tile)) {
        FOR_EACH_GROUP(
            for (int i = 0; i < LANES; i++) m[i] = load_items(layer, kind, cell + i * apart);
            transpose(m);
            for (int i = 0; i < LANES; i++) store(plane + place + i * next, m[i]);
        )
    } else {
        for (int y = 0; y < SIDE; y++)
            for (int x = 0; x < SIDE; x++)
                plane[place_of(tile, x, y)] = value_at(graph, layer, kind, tile->x + x, tile->y + y, outside);
    }
    copy_halo(graph, tile, plane, layer, kind, outside);
    for (int r = 0; r < SIDE; r++) repeat_ends(plane + AT(r, 0));
}

/* Write back the costs of the rows that have a bit in `rows`. Those above the limit become inf. */
static void copy_out(const Graph *graph, const Tile *tile, double *costs, uint32_t rows, double limit) {
    if (is_whole(graph, tile)) {
        FOR_EACH_GROUP(
            if (!(turned ? rows >> x & 15 : rows >> y & 1)) continue;
            for (int i = 0; i < LANES; i++) {
                m[i] = load(tile->costs + place + i * next);
                m[i] = where(less(all(limit), m[i]), all(INFINITY), m[i]);
            }
            transpose(m);
            for (int i = 0; i < LANES; i++) store(costs + cell + i * apart, m[i]);
        )
        return;
    }
    for (int y = 0; y < SIDE && tile->y + y < graph->height; y++) {
        for (int x = 0; x < SIDE && tile->x + x < graph->width; x++) {
            double cost = tile->costs[place_of(tile, x, y)];
            costs[(tile->y + y) * graph->width + tile->x + x] = cost > limit ? INFINITY : cost;
        }
    }
}

/* Start fetching a layer's part of the block, whose rows are too far apart for the processor. */
ALWAYS_INLINE void fetch(const Graph *graph, const Tile *tile, const void *layer, int item_size, int halo) {
#if defined(__GNUC__)
    const int line = 64;
    if (!layer || !has_halo(graph, tile, halo)) return;
    for (Py_ssize_t y = tile->y - halo; y < tile->y + SIDE + halo; y++) {
        const char *row = (const char *)layer + (y * graph->width + tile->x - halo) * item_size;
        for (int byte = 0; byte < (SIDE + 2 * halo) * item_size + line - 1; byte += line) __builtin_prefetch(row + byte, 0, 2);
    }
#endif
}

ALWAYS_INLINE void fetch_ground(const Graph *graph, const Tile *tile, int halo) {
    fetch(graph, tile, graph->friction, sizeof(double), halo);
    fetch(graph, tile, graph->toll, sizeof(double), halo);
    if (graph->needs_slope) fetch(graph, tile, graph->heights, graph->height_kind == FLOAT32 ? 4 : 8, halo);
    for (int d = 0; d < graph->directions; d += FIRST_KNIGHT) fetch(graph, tile, graph->moves + d / FIRST_KNIGHT * graph->size, 1, halo);
}

#endif

// How a GPU's group goes along k, and which work-item loads what of a slice; see blocks.cl.
//
// The main loop tests no bounds. Rows and columns past the edge repeat the last one and are never
// stored, and the one slice that may be short is the first.
//
//   splits  groups that share a block's slices, where there are too few blocks to fill the GPU.
//           Each split writes a matrix of its own, and a second launch adds them.
//
// WHOLE_K and WHOLE_N say whether k and n are multiples of vec, so that rows are aligned.

#include "blocks.cl"

#define ITEMS (group_m * group_n)
#define COUNT_A (BLOCK_M * slice / vec)
#define COUNT_B (BLOCK_N * slice / vec)
#define LOADS_A ((COUNT_A + ITEMS - 1) / ITEMS)
#define LOADS_B ((COUNT_B + ITEMS - 1) / ITEMS)

typedef struct {
    int start;  // The first slice's place along k, which is below 0 for a short one.
    uint slices;
} Split;

Split own_split(uint k) {
    const ulong all_slices = (k + slice - 1) / slice;
    const uint skipped = all_slices * get_group_id(1) / get_num_groups(1);
    const uint slices = all_slices * (get_group_id(1) + 1) / get_num_groups(1) - skipped;
    return (Split){k - (all_slices - skipped) * slice, slices};
}

// The row and the vector in it of a work-item's i-th load, in a slice with `width` vectors to a row.
uint2 load_place(uint i, uint width, uint count) {
    const uint item = get_local_id(0);
    if (ITEMS % width == 0 && count % ITEMS == 0) {
        return (uint2)(item / width + i * (ITEMS / width), item % width);
    }
    const uint place = min(item + i * ITEMS, count - 1);
    return (uint2)(place / width, place % width);
}

uint2 place_in_a(uint i) { return load_place(i, slice / vec, COUNT_A); }
uint2 place_in_b(uint i) { return load_place(i, BLOCK_N / vec, COUNT_B); }

// Whether the i-th load is one too many, where `count` do not go evenly among the work-items.
bool is_spare(uint i, uint count) {
    return count % ITEMS != 0 && (uint)get_local_id(0) + i * ITEMS >= count;
}

// Where a work-item's share of the next slice comes from.
typedef struct {
    global const dtype* a[LOADS_A];
    global const dtype* b[LOADS_B];
    uint last_lane[LOADS_B];  // Of those that are within b's row.
} Sources;

void find_sources(Sources* from, global const dtype* a, global const dtype* b, uint m, uint n,
                  uint k, uint2 corner, int start) {
    UNROLL for (uint i = 0; i < LOADS_A; ++i) {
        const uint2 place = place_in_a(i);
        from->a[i] = a + (long)min(corner.x + place.x, m - 1) * k + (start + (int)place.y * vec);
    }
    UNROLL for (uint i = 0; i < LOADS_B; ++i) {
        const uint2 place = place_in_b(i);
        const uint column = min(corner.y + place.y * vec, (n - 1) / vec * vec);
        from->b[i] = b + (long)(start + (int)place.x) * n + column;
        from->last_lane[i] = n - 1 - column;
    }
}

// Stores those of the values that are within c.
void store_in_c(global dtype* c, Lanes values, uint m, uint n, uint row, uint column) {
    global dtype* to = c + (ulong)row * n + column;
    UNROLL for (uint lane = 0; lane < vec; ++lane) {
        if (!WHOLE_N && row < m && column + lane < n) to[lane] = values.lane[lane];
    }
    if (WHOLE_N && row < m && column < n) store_vector(to, values.vector);
}

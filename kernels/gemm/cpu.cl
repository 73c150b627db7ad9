// c = a @ b on a CPU, for any m, n and k from 1 up. A group is one work-item, which goes through
// its block's tiles in turn; see blocks.cl.
//
// The slice of b is staged in panels of a tile's width, so a tile reads it in order. Rows past the
// edge repeat the last one, columns past it are zeros, and neither is stored.
//
//   stage_a  whether a tile's rows of a are copied together first, or read where they are

#include "blocks.cl"

typedef Lanes Panel[slice][TILE_VECTORS];

void stage_b(local Panel* panels, global const dtype* b, uint n, uint columns, uint depth) {
    for (uint step = 0; step < depth; ++step, b += n) {
        uint column = 0;
        for (; column + tile_n <= columns; column += tile_n) {
            UNROLL for (uint j = 0; j < TILE_VECTORS; ++j) {
                panels[column / tile_n][step][j].vector = JOIN(vload, vec)(j, b + column);
            }
        }
        if (column == columns) continue;
        local dtype* to = panels[column / tile_n][step][0].lane;
        for (uint j = 0; j < tile_n; ++j) to[j] = column + j < columns ? b[column + j] : 0;
    }
}

// Puts a tile's `rows` x `columns` sums in c, or with `adding` adds them.
void store_tile(global dtype* c, Vector sums[tile_m][TILE_VECTORS], uint n, uint rows, uint columns,
                bool adding) {
    UNROLL for (uint i = 0; i < tile_m; ++i) {
        UNROLL for (uint j = 0; j < TILE_VECTORS; ++j) {
            global dtype* to = c + (size_t)i * n + j * vec;
            if (i >= rows) continue;
            if ((j + 1) * vec <= columns) {
                JOIN(vstore, vec)(adding ? JOIN(vload, vec)(0, to) + sums[i][j] : sums[i][j], 0, to);
                continue;
            }
            const Lanes values = {sums[i][j]};
            UNROLL_BY(1) for (uint lane = 0; j * vec + lane < columns; ++lane) {
                to[lane] = adding ? to[lane] + values.lane[lane] : values.lane[lane];
            }
        }
    }
}

// One row of tiles, for one slice.
void multiply_row(global dtype* c, global const dtype* a, local const Panel* panels, uint n, uint k,
                  uint rows, uint columns, uint depth, bool adding) {
    global const dtype* rows_of_a[tile_m];
    UNROLL for (uint i = 0; i < tile_m; ++i) rows_of_a[i] = a + (size_t)min(i, rows - 1) * k;
#if stage_a
    dtype staged[tile_m][slice];
    UNROLL for (uint i = 0; i < tile_m; ++i) {
        for (uint step = 0; step < depth; ++step) staged[i][step] = rows_of_a[i][step];
    }
#else
    global const dtype** staged = rows_of_a;
#endif

    for (uint column = 0; column < columns; column += tile_n, ++panels) {
        Vector sums[tile_m][TILE_VECTORS];
        UNROLL for (uint i = 0; i < tile_m; ++i) {
            UNROLL for (uint j = 0; j < TILE_VECTORS; ++j) sums[i][j] = 0;
        }
        UNROLL_BY(steps) for (size_t step = 0; step < depth; ++step) {
            UNROLL for (uint i = 0; i < tile_m; ++i) {
                UNROLL for (uint j = 0; j < TILE_VECTORS; ++j) {
                    sums[i][j] += staged[i][step] * (*panels)[step][j].vector;
                }
            }
        }
        store_tile(c + column, sums, n, rows, columns - column, adding);
    }
}

kernel void gemm(global dtype* restrict c, global const dtype* restrict a,
                 global const dtype* restrict b, uint m, uint n, uint k, uint band_blocks) {
    local Panel panels[group_n];
    const uint2 corner = block_corner(m, n, band_blocks);
    const uint columns = min(n - corner.y, (uint)BLOCK_N);
    for (uint start = 0; start < k; start += slice) {
        const uint depth = min(k - start, (uint)slice);
        stage_b(panels, b + (size_t)start * n + corner.y, n, columns, depth);
        for (size_t row = corner.x; row < min(m, corner.x + BLOCK_M); row += tile_m) {
            multiply_row(c + row * n + corner.y, a + row * k + start, panels, n, k, m - row,
                         columns, depth, start > 0);
        }
    }
}

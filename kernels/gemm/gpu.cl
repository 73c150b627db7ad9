// c = a @ b on a GPU, for any m, n and k from 1 up. A work-item owns one tile; see slices.cl.
//
// A tile is not one piece of c: its vectors lie a group's width apart in both directions, so that
// neighbouring work-items read neighbouring vectors of local memory. The next slice is on its way
// from global memory while this one is multiplied.
//
//   warp_n   tiles across that 32 neighbouring work-items cover
//   buffers  slices in local memory; with 2, a slice takes one barrier in place of two
//   pad      vectors added to each row of the staged a, against bank conflicts
//   ahead    whether a step's operands are read from local memory during the step before
//   snake    the order of a step's products

#include "slices.cl"

#define PITCH_A (BLOCK_M / vec + pad)
#define PITCH_B (BLOCK_N / vec)

// A slice in local memory, with a transposed.
typedef struct {
    Lanes a[slice][PITCH_A];
    Lanes b[slice][PITCH_B];
} Staged;

// A work-item's share of a slice, on its way there.
typedef struct {
    Lanes a[LOADS_A];
    Lanes b[LOADS_B];
} Share;

// What one step along k multiplies.
typedef struct {
    Lanes a[tile_m / vec];
    Lanes b[TILE_VECTORS];
} Operands;

// Loads a slice, whose first `missing` steps count as zeros, and moves on to the next.
void fetch(Share* share, Sources* from, uint n, uint missing) {
    UNROLL for (uint i = 0; i < LOADS_A; ++i) {
        const uint step = place_in_a(i).y * vec;
        if (WHOLE_K) {
            share->a[i].vector = step >= missing ? load_vector(from->a[i]) : (Vector)0;
        } else {
            UNROLL for (uint j = 0; j < vec; ++j) {
                share->a[i].lane[j] = step + j >= missing ? from->a[i][j] : 0;
            }
        }
        from->a[i] += slice;
    }
    UNROLL for (uint i = 0; i < LOADS_B; ++i) {
        const bool exists = place_in_b(i).x >= missing;
        if (WHOLE_N) {
            share->b[i].vector = exists ? load_vector(from->b[i]) : (Vector)0;
        } else {
            UNROLL for (uint j = 0; j < vec; ++j) {
                share->b[i].lane[j] = exists && j <= from->last_lane[i] ? from->b[i][j] : 0;
            }
        }
        from->b[i] += (ulong)slice * n;
    }
}

void stage(local Staged* staged, const Share* share) {
    UNROLL for (uint i = 0; i < LOADS_A; ++i) {
        const uint2 place = place_in_a(i);
        if (is_spare(i, COUNT_A)) break;
        UNROLL for (uint j = 0; j < vec; ++j) {
            ((local dtype*)staged->a[place.y * vec + j])[place.x] = share->a[i].lane[j];
        }
    }
    UNROLL for (uint i = 0; i < LOADS_B; ++i) {
        const uint2 place = place_in_b(i);
        if (is_spare(i, COUNT_B)) break;
        staged->b[place.x][place.y].vector = share->b[i].vector;
    }
}

// This work-item's place down and across the group. Each four lanes make a square, whose reads of
// local memory NVIDIA's GPUs serve together.
uint2 own_place(void) {
    const uint lane = (uint)get_local_id(0) % 32;
    const uint warp = (uint)get_local_id(0) / 32;
    const uint across = group_n / warp_n;
    return (uint2)(warp / across * (32 / warp_n) + lane / (2 * warp_n) * 2 + lane % 2,
                   warp % across * warp_n + lane / 2 % warp_n);
}

void read_operands(Operands* operands, local const Staged* staged, uint step, uint2 own) {
    UNROLL for (uint i = 0; i < tile_m / vec; ++i) {
        operands->a[i].vector = staged->a[step][own.x + i * group_m].vector;
    }
    UNROLL for (uint j = 0; j < TILE_VECTORS; ++j) {
        operands->b[j].vector = staged->b[step][own.y + j * group_n].vector;
    }
}

// With `snake`, every other row runs backwards, so each product shares an operand with the last.
void multiply(dtype sums[tile_m][tile_n], const Operands* operands) {
    UNROLL for (uint i = 0; i < tile_m; ++i) {
        UNROLL for (uint turn = 0; turn < tile_n; ++turn) {
            const uint j = snake && i % 2 == 1 ? tile_n - 1 - turn : turn;
            sums[i][j] += operands->a[i / vec].lane[i % vec] * operands->b[j / vec].lane[j % vec];
        }
    }
}

void store_tile(global dtype* c, dtype sums[tile_m][tile_n], uint m, uint n, uint2 first) {
    UNROLL for (uint i = 0; i < tile_m; ++i) {
        const uint row = first.x + i / vec * vec * group_m + i % vec;
        UNROLL for (uint j = 0; j < tile_n; j += vec) {
            Lanes values;
            UNROLL for (uint lane = 0; lane < vec; ++lane) values.lane[lane] = sums[i][j + lane];
            store_in_c(c, values, m, n, row, first.y + j * group_n);
        }
    }
}

kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1))) void gemm(
    global dtype* restrict c, global const dtype* restrict a, global const dtype* restrict b,
    uint m, uint n, uint k, uint band_blocks) {
    local Staged staged[buffers];
    const uint2 corner = block_corner(m, n, band_blocks);
    const uint2 own = own_place();
    const Split split = own_split(k);

    Sources from;
    Share share;
    find_sources(&from, a, b, m, n, k, corner, split.start);
    fetch(&share, &from, n, max(-split.start, 0));
    stage(staged, &share);
    barrier(CLK_LOCAL_MEM_FENCE);

    dtype sums[tile_m][tile_n];
    UNROLL for (uint i = 0; i < tile_m; ++i) {
        UNROLL for (uint j = 0; j < tile_n; ++j) sums[i][j] = 0;
    }
    Operands now;
    if (ahead) read_operands(&now, staged, 0, own);
    uint current = 0;
    UNROLL_BY(1) for (uint left = split.slices; left > 1; --left) {
        fetch(&share, &from, n, 0);
        UNROLL_BY(steps) for (uint step = ahead; step < slice; ++step) {
            Operands next;
            read_operands(&next, staged + current, step, own);
            multiply(sums, ahead ? &now : &next);
            now = next;
        }
        if (buffers == 1) barrier(CLK_LOCAL_MEM_FENCE);
        current = buffers - 1 - current;
        stage(staged + current, &share);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (ahead) {
            Operands next;
            read_operands(&next, staged + current, 0, own);
            multiply(sums, &now);
            now = next;
        }
    }
    UNROLL_BY(2) for (uint step = 0; step < slice; ++step) {
        read_operands(&now, staged + current, step, own);
        multiply(sums, &now);
    }
    store_tile(c + get_group_id(1) * (ulong)m * n, sums, m, n, corner + own * vec);
}

// c = a @ b in double on NVIDIA's tensor cores, for any m, n and k from 1 up; see slices.cl.
//
// A warp owns 4 x 8 tiles, which it multiplies in fragments of 8 rows, 16 columns and 8 steps. The
// instruction's left operand comes from b and its right one from a, so it makes the transpose of a
// fragment. With steps and columns dealt to the lanes in pairs, each operand is then whole vectors
// of the row-major slice, in the order of the instruction's registers.
//
// Slices go straight to local memory, several ahead. Their vectors change places within a row, so
// that each eight lanes read from all banks.
//
//   mma      the shape of the instruction
//   steps    16 unrolls two slices of 8; a slice is always unrolled whole
//   buffers  slices in local memory
//   ahead    whether 8 steps' operands are read from local memory during the 8 before
//
// Other compilers get the same steps in plain OpenCL, which is slow and serves to test the rest.

#include "slices.cl"

#if steps > slice
#define UNROLLED_SLICES 2
#else
#define UNROLLED_SLICES 1
#endif

#define DOWN (tile_m / 2)
#define ACROSS (tile_n / 2)

typedef struct {
    double2 a[BLOCK_M][slice / 2];
    double2 b[slice][BLOCK_N / 2];
} Staged;

uint swizzle_a(uint row, uint vector) { return slice == 8 ? vector : vector ^ row % 2 * 4; }
uint swizzle_b(uint step, uint vector) { return vector ^ (step & 6); }

// A lane's operands for 8 steps. Lane 4 * g + t has the steps 2 * t and 2 * t + 1: of each
// fragment's row g in `a`, and of its columns 2 * g and 2 * g + 1 in `b`.
typedef struct {
    double2 a[DOWN];
    double2 b[ACROSS][2];
} Operands;

// That lane's sums of a fragment: rows 2 * t and 2 * t + 1 of column 2 * g, and then of the next.
typedef double Sums[DOWN][ACROSS][4];

#ifdef __NV_CL_C_VERSION

// Starts to copy `count` values, 1 or 2, which are zeros unless they exist.
void start_copy(local double* to, global const double* from, uint count, bool exists) {
    const uint place = (size_t)to;
    if (count == 2) {
        __asm__ volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;"
                         :: "r"(place), "l"(from), "r"(exists ? 16 : 0) : "memory");
    } else {
        __asm__ volatile("cp.async.ca.shared.global [%0], [%1], 8, %2;"
                         :: "r"(place), "l"(from), "r"(exists ? 8 : 0) : "memory");
    }
}

void end_slice(void) { __asm__ volatile("cp.async.commit_group;" ::: "memory"); }
#define AWAIT_ALL_BUT(slices) __asm__ volatile("cp.async.wait_group %0;" :: "n"(slices) : "memory")

void multiply_fragment(double* sums, const double2* left, double2 right) {
#if defined(mma_m16n8k8)
    __asm__ volatile(
        "mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 "
        "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+d"(sums[0]), "+d"(sums[1]), "+d"(sums[2]), "+d"(sums[3])
        : "d"(left[0].x), "d"(left[0].y), "d"(left[1].x), "d"(left[1].y), "d"(right.x), "d"(right.y));
#elif defined(mma_m16n8k4)
    UNROLL for (uint step = 0; step < 2; ++step) {
        __asm__ volatile(
            "mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 "
            "{%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
            : "+d"(sums[0]), "+d"(sums[1]), "+d"(sums[2]), "+d"(sums[3])
            : "d"(left[step].x), "d"(left[step].y), "d"(step == 0 ? right.x : right.y));
    }
#else
    UNROLL for (uint part = 0; part < 4; ++part) {
        const uint step = part / 2;
        const uint column = part % 2;
        __asm__ volatile(
            "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
            : "+d"(sums[2 * column]), "+d"(sums[2 * column + 1])
            : "d"(column == 0 ? left[step].x : left[step].y), "d"(step == 0 ? right.x : right.y));
    }
#endif
}

void multiply(Sums sums, const Operands* own, local Operands* of_item) {
    UNROLL for (uint j = 0; j < ACROSS; ++j) {
        UNROLL for (uint i = 0; i < DOWN; ++i) multiply_fragment(sums[i][j], own->b[j], own->a[i]);
    }
}

#else

void start_copy(local double* to, global const double* from, uint count, bool exists) {
    for (uint i = 0; i < count; ++i) to[i] = exists ? from[i] : 0;
}

void end_slice(void) {}
#define AWAIT_ALL_BUT(slices)

// In m16n8k8, lane 4 * g + t has the left operand's (g, t), (g + 8, t), (g, t + 4) and
// (g + 8, t + 4), the right one's (t, g) and (t + 4, g), and the sums (g, 2 * t), (g, 2 * t + 1),
// (g + 8, 2 * t) and (g + 8, 2 * t + 1).
void multiply(Sums sums, const Operands* own, local Operands* of_item) {
    const uint lane = get_local_id(0) % 32;
    local const Operands* of_lane = of_item + get_local_id(0) - lane;
    of_item[get_local_id(0)] = *own;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint place = 0; place < DOWN * ACROSS * 4; ++place) {
        const uint i = place / 4 / ACROSS;
        const uint j = place / 4 % ACROSS;
        const uint row = lane / 4 + place % 4 / 2 * 8;
        const uint column = lane % 4 * 2 + place % 2;
        for (uint step = 0; step < 8; ++step) {
            local const double* left = (local const double*)of_lane[row % 8 * 4 + step % 4].b[j];
            local const double* right = (local const double*)&of_lane[column * 4 + step % 4].a[i];
            sums[i][j][place % 4] += left[step / 4 * 2 + row / 8] * right[step / 4];
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
}

#endif

// Starts to copy a slice, whose first `missing` steps count as zeros, and moves on to the next.
void fetch(local Staged* staged, Sources* from, uint n, uint missing) {
    UNROLL for (uint i = 0; i < LOADS_A; ++i) {
        if (is_spare(i, COUNT_A)) break;
        const uint2 place = place_in_a(i);
        local double* to = (local double*)&staged->a[place.x][swizzle_a(place.x, place.y)];
        UNROLL for (uint j = 0; j < 2; j += 1 + WHOLE_K) {
            start_copy(to + j, from->a[i] + j, 1 + WHOLE_K, 2 * place.y + j >= missing);
        }
        from->a[i] += slice;
    }
    UNROLL for (uint i = 0; i < LOADS_B; ++i) {
        if (is_spare(i, COUNT_B)) break;
        const uint2 place = place_in_b(i);
        local double* to = (local double*)&staged->b[place.x][swizzle_b(place.x, place.y)];
        UNROLL for (uint j = 0; j < 2; j += 1 + WHOLE_N) {
            start_copy(to + j, from->b[i] + j, 1 + WHOLE_N,
                       place.x >= missing && j <= from->last_lane[i]);
        }
        from->b[i] += (ulong)slice * n;
    }
}

// The first row and column of this warp's tiles within the block.
uint2 warp_corner(void) {
    const uint warp = (uint)get_local_id(0) / 32;
    return (uint2)(warp / (group_n / 8) * 4 * tile_m, warp % (group_n / 8) * 8 * tile_n);
}

void read_operands(Operands* operands, local const Staged* staged, uint step) {
    const uint g = (uint)get_local_id(0) % 32 / 4;
    const uint t = (uint)get_local_id(0) % 4;
    const uint2 corner = warp_corner();
    UNROLL for (uint i = 0; i < DOWN; ++i) {
        operands->a[i] = staged->a[corner.x + 8 * i + g][swizzle_a(g, step / 2 + t)];
    }
    UNROLL for (uint j = 0; j < ACROSS; ++j) {
        const uint vector = corner.y / 2 + 8 * j + swizzle_b(2 * t, g);
        operands->b[j][0] = staged->b[step + 2 * t][vector];
        operands->b[j][1] = staged->b[step + 2 * t + 1][vector];
    }
}

void store_sums(global double* c, Sums sums, uint m, uint n, uint2 corner) {
    const uint lane = (uint)get_local_id(0) % 32;
    const uint2 first = corner + warp_corner() + 2 * (uint2)(lane % 4, lane / 4);
    UNROLL for (uint i = 0; i < tile_m; ++i) {
        UNROLL for (uint j = 0; j < ACROSS; ++j) {
            const Lanes values = {(double2)(sums[i / 2][j][i % 2], sums[i / 2][j][2 + i % 2])};
            store_in_c(c, values, m, n, first.x + i / 2 * 8 + i % 2, first.y + 16 * j);
        }
    }
}

kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1))) void gemm_by_mma(
    global double* restrict c, global const double* restrict a, global const double* restrict b,
    uint m, uint n, uint k, uint band_blocks) {
    local Staged staged[buffers];
#ifdef __NV_CL_C_VERSION
    local Operands* of_item = 0;
#else
    local Operands of_item[ITEMS];
#endif
    const uint2 corner = block_corner(m, n, band_blocks);
    const Split split = own_split(k);

    Sources from;
    find_sources(&from, a, b, m, n, k, corner, split.start);
    UNROLL for (uint i = 0; i < buffers; ++i) {
        if (i < split.slices) fetch(staged + i, &from, n, i == 0 ? max(-split.start, 0) : 0);
        end_slice();
    }
    Sums sums;
    UNROLL for (uint i = 0; i < DOWN * ACROSS * 4; ++i) sums[i / 4 / ACROSS][i / 4 % ACROSS][i % 4] = 0;
    AWAIT_ALL_BUT(buffers - 1);
    barrier(CLK_LOCAL_MEM_FENCE);

    Operands now, next;
    if (ahead) read_operands(&next, staged, 0);
    uint current = 0;
    UNROLL_BY(UNROLLED_SLICES) for (uint left = split.slices; left > 0; --left) {
        UNROLL for (uint step = 0; step < slice; step += 8) {
            if (ahead) now = next;
            if (!ahead) read_operands(&now, staged + current, step);
            // The rest of this slice is in registers, so its buffer is free for another.
            if (step + 8 == slice) {
                AWAIT_ALL_BUT(buffers - 2);
                barrier(CLK_LOCAL_MEM_FENCE);
                if (left > buffers) fetch(staged + current, &from, n, 0);
                end_slice();
                current = current + 1 < buffers ? current + 1 : 0;
            }
            // After the last slice, what this reads is not used.
            if (ahead) read_operands(&next, staged + current, (step + 8) % slice);
            multiply(sums, &now, of_item);
        }
    }
    store_sums(c + get_group_id(1) * (ulong)m * n, sums, m, n, corner);
}

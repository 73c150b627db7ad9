// The prefix sum of x into y on a CPU, for any n from 1 up.
//
// A work-item scans one span of x from end to end, eight values at a time. Where there are several
// spans, a first launch sums all but the last, in `pieces` each so that no core is idle.
//
//   mode   inclusive: y[i] counts x[i]; exclusive: it does not
//   store  see vectors.cl

#include "../vectors.cl"

// Sums are kept by block, so that small values are seldom added to a large total.
#define BLOCK 4096

kernel void sum_pieces(global dtype* restrict piece_sums, global const dtype* restrict x,
                       ulong piece) {
    x += get_global_id(0) * piece;
    Vector total = 0;
    for (ulong block = 0; block < piece; block += BLOCK) {
        Vector of_block = 0;
        for (ulong at = block; at < block + BLOCK; at += 2 * vec) {
            of_block += load_vector(x + at) + load_vector(x + at + vec);
        }
        total += of_block;
    }
    total.lo += total.hi;
    piece_sums[get_global_id(0)] = total.s0 + total.s1 + total.s2 + total.s3;
}

// Only the last step crosses the halves of a 256-bit register, which is the slow kind of shuffle.
Vector scan_lanes(Vector v) {
    const dtype zero = 0;
    v += (Vector)(zero, v.s0, v.s1, v.s2, zero, v.s4, v.s5, v.s6);
    v += (Vector)(zero, zero, v.s01, zero, zero, v.s45);
    return v + (Vector)(zero, zero, zero, zero, v.s3333);
}

// Returns the sum of the block.
dtype scan_block(global dtype* y, global const dtype* x, uint count,
                 dtype before) {
    Vector carried = 0;
    uint at = 0;
    for (; at + vec <= count; at += vec) {
        const Vector sums = scan_lanes(load_vector(x + at));
#ifdef mode_inclusive
        store_vector(y + at, before + (carried + sums));
#else
        store_vector(y + at, before + (carried + (Vector)((dtype)0, sums.s0123, sums.s45, sums.s6)));
#endif
        carried += sums.s7;
    }
    dtype sum = carried.s0;
    for (; at < count; ++at) {
#ifdef mode_inclusive
        y[at] = before + (sum + x[at]);
#else
        y[at] = before + sum;
#endif
        sum += x[at];
    }
    return sum;
}

kernel void scan_serially(global dtype* restrict y, global const dtype* restrict x,
                          global const dtype* restrict piece_sums, ulong n, ulong span,
                          uint pieces) {
    const uint own = get_global_id(0);
    dtype before = 0;
    for (uint i = 0; i < own * pieces; ++i) before += piece_sums[i];
    const ulong end = min(n, (own + 1) * span);
    for (ulong at = own * span; at < end; at += BLOCK) {
        before += scan_block(y + at, x + at, min(end - at, (ulong)BLOCK), before);
    }
}

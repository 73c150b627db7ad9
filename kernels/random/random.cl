// values = uniform numbers in [0, 1), and result = their maximum. Every Config gives the same bits.
//
// Counter c of Philox4x32-10, with the seed as its key, gives the c-th vector of 16 bytes: four
// floats from the top 24 bits of each word, or two doubles from the top 53 bits of each pair. The
// maximum is folded as in fold.cl, while the numbers are still in registers.
//
//   tpb       work-items in a group
//   per_unit  the most groups for each compute unit
//   batch     counters that a work-item steps together, as the lanes of a CPU's SIMD unit
//   store     cached or streaming
//   finish    launch or last_group

#define op_max

#include "../fold.cl"

// In a batch each 32-bit word sits in the low half of a 64-bit lane, whatever the high half holds:
// that is the form in which SIMD units multiply to 64 bits.
#if batch == 1
typedef uint Word;
typedef ulong Pair;
#define LOW(word) ((ulong)(uint)(word))
#else
typedef JOIN(ulong, batch) Word;
typedef Word Pair;
#define LOW(word) ((word) & 0xFFFFFFFFUL)
#endif

typedef union {
    Pair all;
    ulong lane[batch];
} Pairs;

Vector to_uniform(ulong2 bits) {
#ifdef dtype_double
    return convert_double2(as_long2(bits >> 11)) * 0x1p-53;
#else
    return convert_float4(as_int4(as_uint4(bits) >> 8)) * 0x1p-24f;
#endif
}

// The vectors of `batch` counters from `first`.
__attribute__((always_inline)) void philox(Vector* vectors, ulong first, ulong seed) {
    Pairs counters;
#pragma unroll
    for (uint k = 0; k < batch; ++k) counters.lane[k] = first + k;
    Word a = counters.all, b = counters.all >> 32, c = 0, d = 0;
    uint2 key = (uint2)((uint)seed, (uint)(seed >> 32));
#pragma unroll
    for (uint step = 0; step < 10; ++step) {
        const Pair left = LOW(a) * 0xD2511F53UL;
        const Pair right = LOW(c) * 0xCD9E8D57UL;
        a = (Word)(right >> 32) ^ b ^ (Word)key.x;
        b = right;
        c = (Word)(left >> 32) ^ d ^ (Word)key.y;
        d = left;
        key += (uint2)(0x9E3779B9U, 0xBB67AE85U);
    }
    const Pairs low = {LOW(a) | LOW(b) << 32};
    const Pairs high = {LOW(c) | LOW(d) << 32};
#pragma unroll
    for (uint k = 0; k < batch; ++k) vectors[k] = to_uniform((ulong2)(low.lane[k], high.lane[k]));
}

// Writes this work-item's part of `values`, and returns its maximum.
__attribute__((always_inline)) dtype generate_share(global dtype* values, ulong seed, ulong n,
                                                    ulong share) {
    const ulong whole = n - n % (batch * vec);
    const Share own = own_share(whole, batch * vec, share);
    Vector vectors[batch];
    Vector largest = 0;
    for (ulong at = own.first; at < own.end; at += own.step) {
        philox(vectors, at / vec, seed);
#pragma unroll
        for (uint k = 0; k < batch; ++k) {
            store_vector(values + at + k * vec, vectors[k]);
            largest = vectors[k] > largest ? vectors[k] : largest;
        }
    }
    dtype value = fold_lanes(largest);
    if (get_global_id(0) == 0 && whole < n) {
        Vector last[batch];
        philox(last, whole / vec, seed);
        for (uint k = 0; k < n - whole; ++k) {
            values[whole + k] = ((dtype*)last)[k];
            value = combine(value, ((dtype*)last)[k]);
        }
    }
    return value;
}

kernel void generate(global dtype* restrict out, global dtype* restrict values, ulong seed, ulong n,
                     ulong share, local dtype* maxima) {
    fold_group(generate_share(values, seed, n, share), out + get_group_id(0), maxima);
}

#ifdef __NV_CL_C_VERSION
kernel void generate_at_once(global dtype* result, global dtype* scratch,
                             global dtype* restrict values, ulong seed, ulong n, ulong share,
                             local dtype* maxima) {
    fold_groups(generate_share(values, seed, n, share), result, scratch, maxima);
}
#endif

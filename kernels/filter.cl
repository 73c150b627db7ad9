// y[i] = the sum of WEIGHT(k) * x[i - BEFORE + k], for k from 0 to BEFORE + AFTER. The file that
// includes this defines those three, and `filter_end`, for outputs near either end of x.
//
// A work-item makes vpt vectors that follow each other, so that most of its inputs serve several
// outputs.
//
//   tpb    work-items in a group
//   vpt    vectors for each work-item
//   reuse  where an input waits between its uses:
//          registers  the work-item loads all that it needs once, in aligned vectors
//          local      the same, from a tile that its group has loaded into local memory
//          cache      unaligned vector loads, which suit a CPU's SIMD unit. Four taps in a row
//                     share a load, and each adds to the sum of its own phase; the four sums are
//                     shifted into line at the end. A load for each tap takes 1.6 times as long.

#include "vectors.cl"

#define TAPS (BEFORE + 1 + AFTER)
#define RUN (vpt * vec)
#if defined(reuse_cache) && vec >= 8
#define PHASES 4
#else
#define PHASES 1
#endif
// The inputs on either side of a run, in whole vectors.
#define LEAD ((BEFORE + vec - 1) / vec)
#define TRAIL ((AFTER + vec - 1) / vec + (PHASES > 1))

// The vector that starts `by` lanes into `low`, and goes on in `high`.
#define SHIFTED(low, high, by) shuffle2(low, high, (Places)(JOIN(PLACES_, vec)(by)))
#define PLACES_8(k) k, k + 1, k + 2, k + 3, k + 4, k + 5, k + 6, k + 7
#define PLACES_16(k) PLACES_8(k), PLACES_8(k + 8)
#ifdef dtype_double
typedef VECTOR_OF(ulong) Places;
#else
typedef VECTOR_OF(uint) Places;
#endif

dtype filter_end(global const dtype* x, constant dtype* weights, long n, long i);

// The group shares out the runs whose inputs reach past an end of x, one output at a time. A
// work-item that made such a run alone would outlast the rest of a small launch.
__attribute__((always_inline)) void filter_ends(global dtype* y, global const dtype* x,
                                                constant dtype* weights, long n) {
    const int head = (LEAD * vec + RUN - 1) / RUN * RUN;
    const long inner = max(0L, (n - TRAIL * vec) / RUN * RUN - head);
#pragma unroll 1
    for (int k = get_local_id(0); k < n - inner; k += get_local_size(0)) {
        const long i = k < head ? k : k + inner;
        y[i] = filter_end(x, weights, n, i);
    }
}

// With reuse=local, `tile` has room for the group's outputs, LEAD and TRAIL.
__attribute__((always_inline)) void filter(global dtype* y, global const dtype* x,
                                           constant dtype* weights, long n, local Vector* tile) {
    const long first = get_global_id(0) * RUN;
#ifdef reuse_local
    const long origin = get_group_id(0) * get_local_size(0) * RUN - LEAD * vec;
    const uint items = get_local_size(0);
    for (uint k = get_local_id(0); k < LEAD + items * vpt + TRAIL; k += items) {
        const long at = origin + k * vec;
        if (at >= 0 && at + vec <= n) tile[k] = load_vector(x + at);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
    if (get_group_id(0) == 0) filter_ends(y, x, weights, n);
    if (first < LEAD * vec || first + RUN + TRAIL * vec > n) return;

#ifdef reuse_cache
    Vector last[PHASES];
#pragma unroll
    for (int v = 0; v < vpt + (PHASES > 1); ++v) {
        Vector sums[PHASES] = {0};
#pragma unroll
        for (int k = 0; k < TAPS; ++k) {
            const int start = v * vec - BEFORE + k - k % PHASES;
            sums[k % PHASES] += WEIGHT(k) * load_unaligned(x + first + start);
        }
#if PHASES == 1
        store_vector(y + first + v * vec, sums[0]);
#else
        if (v > 0) {
            store_vector(y + first + (v - 1) * vec,
                         (last[0] + SHIFTED(last[1], sums[1], 1)) +
                             (SHIFTED(last[2], sums[2], 2) + SHIFTED(last[3], sums[3], 3)));
        }
#pragma unroll
        for (int phase = 0; phase < PHASES; ++phase) last[phase] = sums[phase];
#endif
    }
#else
    Lanes held[LEAD + vpt + TRAIL];
#pragma unroll
    for (int v = 0; v < LEAD + vpt + TRAIL; ++v) {
#ifdef reuse_local
        held[v].vector = tile[get_local_id(0) * vpt + v];
#else
        held[v].vector = load_vector(x + first + (v - LEAD) * vec);
#endif
    }
#pragma unroll
    for (int v = 0; v < vpt; ++v) {
        Lanes sums = {0};
#pragma unroll
        for (int j = 0; j < vec; ++j) {
#pragma unroll
            for (int k = 0; k < TAPS; ++k) {
                const int place = (LEAD + v) * vec + j - BEFORE + k;
                sums.lane[j] += WEIGHT(k) * held[place / vec].lane[place % vec];
            }
        }
        store_vector(y + first + v * vec, sums.vector);
    }
#endif
}

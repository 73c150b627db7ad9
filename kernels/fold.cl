// Folds values into one with `op`: each group leaves one partial result, and a single group then
// folds those in a fixed order.
//
// A group owns a run of tpb * share vectors. Neither tpb nor share is compiled in, so trying
// another costs no build.
//
//   op      sum, min or max. A NaN among the values makes the result NaN.
//   access  strided: neighbouring work-items take neighbouring vectors, so a GPU's loads coalesce
//           blocked: a work-item's vectors follow each other, as a CPU's prefetcher expects
//   finish  launch: that group is a second launch, of `fold`
//           last_group: it is the one that ends last, which takes NVIDIA's device-wide fence

#include "vectors.cl"

#ifdef dtype_int
#define LOWEST INT_MIN
#define HIGHEST INT_MAX
#else
#define LOWEST (-INFINITY)
#define HIGHEST INFINITY
#endif

#if defined(op_min)
#define NEUTRAL ((dtype)HIGHEST)
#define COMBINE(a, b) ((a) < (b) || (a) != (a) ? (a) : (b))
#elif defined(op_max)
#define NEUTRAL ((dtype)LOWEST)
#define COMBINE(a, b) ((a) > (b) || (a) != (a) ? (a) : (b))
#else
#define NEUTRAL ((dtype)0)
#define COMBINE(a, b) ((a) + (b))
#endif

dtype combine(dtype a, dtype b) { return COMBINE(a, b); }
Vector combine_vectors(Vector a, Vector b) { return COMBINE(a, b); }

dtype fold_lanes(Vector vector) {
    Lanes lanes = {vector};
#pragma unroll
    for (uint span = vec / 2; span > 0; span /= 2) {
#pragma unroll
        for (uint k = 0; k < vec / 2; ++k) {
            if (k < span) lanes.lane[k] = combine(lanes.lane[k], lanes.lane[k + span]);
        }
    }
    return lanes.lane[0];
}

// The pieces of one work-item: from `first` to below `end`, `step` apart, all counted in values.
typedef struct {
    ulong first, end;
    uint step;
} Share;

// Of n values in pieces of `piece`, each work-item takes `share` pieces.
Share own_share(ulong n, uint piece, ulong share) {
#ifdef access_blocked
    const ulong first = get_global_id(0) * share * piece;
    return (Share){first, min(n, first + share * piece), piece};
#else
    const uint step = get_local_size(0) * piece;
    const ulong start = get_group_id(0) * share * step;
    return (Share){start + get_local_id(0) * piece, min(n, start + share * step), step};
#endif
}

// Each value is read once, so NVIDIA's first-level cache need not keep it. That gains 1.5% on an H200.
Vector load_once(global const dtype* from) {
#ifdef __NV_CL_C_VERSION
    if (sizeof(Vector) == sizeof(uint4)) {
        uint a, b, c, d;
        __asm__("ld.global.nc.L1::no_allocate.v4.b32 {%0, %1, %2, %3}, [%4];"
                : "=r"(a), "=r"(b), "=r"(c), "=r"(d) : "l"(from));
        const union { uint4 words; Vector vector; } loaded = {(uint4)(a, b, c, d)};
        return loaded.vector;
    }
#endif
    return load_vector(from);
}

// The values at `at`, or their products with those of y. Once inlined, `product` is a constant.
Vector term(global const dtype* x, global const dtype* y, bool product, ulong at) {
    return product ? load_once(x + at) * load_once(y + at) : load_once(x + at);
}

// Four loads are in flight at once, and a sum's rounding errors grow four times more slowly.
__attribute__((always_inline)) Vector four_terms(global const dtype* x, global const dtype* y,
                                                 bool product, ulong at, ulong apart) {
    const Vector a = term(x, y, product, at);
    const Vector b = term(x, y, product, at + apart);
    const Vector c = term(x, y, product, at + 2 * apart);
    const Vector d = term(x, y, product, at + 3 * apart);
    return combine_vectors(combine_vectors(a, b), combine_vectors(c, d));
}

// This work-item's part of x, or with `product` of x * y.
__attribute__((always_inline)) dtype fold_share(global const dtype* x, global const dtype* y,
                                                bool product, ulong n, ulong share) {
    const Share own = own_share(n - n % vec, vec, share);
    Vector total = NEUTRAL;
    ulong at = own.first;
#ifdef access_blocked
    // A CPU's core reads four far streams a quarter faster than one.
    const ulong apart = (max(own.end, at) - at) / (4 * vec) * vec;
    for (; at < own.first + apart; at += vec) {
        total = combine_vectors(total, four_terms(x, y, product, at, apart));
    }
    at += 3 * apart;
#pragma unroll 1
    for (; at < own.end; at += own.step) total = combine_vectors(total, term(x, y, product, at));
#else
    for (; at + 3 * own.step < own.end; at += 4 * own.step) {
        total = combine_vectors(total, four_terms(x, y, product, at, own.step));
    }
    Vector rest[3];
#pragma unroll
    for (uint k = 0; k < 3; ++k, at += own.step) {
        rest[k] = at < own.end ? term(x, y, product, at) : (Vector)NEUTRAL;
    }
    total = combine_vectors(combine_vectors(total, rest[0]), combine_vectors(rest[1], rest[2]));
#endif

    dtype value = fold_lanes(total);
    if (get_global_id(0) == 0) {
#pragma unroll 1
        for (at = n - n % vec; at < n; ++at) value = combine(value, product ? x[at] * y[at] : x[at]);
    }
    return value;
}

// Writes the fold of the group's values to `out`. `values` has room for them all.
// Two steps of up to 32 take two barriers, where a tree would take ten.
void fold_group(dtype value, global dtype* out, local dtype* values) {
    const uint item = get_local_id(0);
    const uint items = get_local_size(0);
    values[item] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item < 32) {
        dtype column = values[item];
#pragma unroll 8
        for (uint k = item + 32; k < items; k += 32) column = combine(column, values[k]);
        values[item] = column;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item == 0) {
        dtype total = values[0];
#pragma unroll
        for (uint k = 1; k < 32; ++k) {
            if (k < items) total = combine(total, values[k]);
        }
        *out = total;
    }
}

kernel void fold(global dtype* restrict out, global const dtype* restrict x, ulong n, ulong share,
                 local dtype* values) {
    fold_group(fold_share(x, x, false, n, share), out + get_group_id(0), values);
}

// The kernels for finish=last_group have names of their own, because each buffer that a kernel
// takes adds 0.4 us to its launch.
#ifdef __NV_CL_C_VERSION
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable

// A count of groups, under 40 bits that mark it as one. Scratch starts with any content, and
// clearing it would cost as much as a second launch, so the first group to find no mark sets it.
#define NO_ARRIVALS 0xA7C35E19D2000000UL
#define IS_COUNT(word) ((word) >> 24 == NO_ARRIVALS >> 24)

// Whether all other groups have arrived, and their writes are visible. Leaves the count at 0.
bool arrives_last(volatile global ulong* arrivals) {
    __asm__ volatile("membar.gl;" ::: "memory");
    ulong before = atom_inc(arrivals);
    for (ulong seen = before + 1; !IS_COUNT(before);) {
        const ulong found = atom_cmpxchg(arrivals, seen, NO_ARRIVALS + 1);
        before = found == seen ? NO_ARRIVALS : IS_COUNT(found) ? atom_inc(arrivals) : found;
        seen = found;
    }
    if (before - NO_ARRIVALS != get_num_groups(0) - 1) return false;
    *arrivals = NO_ARRIVALS;
    __asm__ volatile("membar.gl;" ::: "memory");
    return true;
}

// Writes the fold of all work-items' values to `result`. `scratch` has two values of room for the
// count, and then one for each group.
void fold_groups(dtype value, global dtype* result, global dtype* scratch, local dtype* values) {
    global dtype* partial = scratch + 2;
    fold_group(value, partial + get_group_id(0), values);
    if (get_local_id(0) == 0) values[0] = arrives_last((global ulong*)scratch);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (values[0] == 0) return;
    value = NEUTRAL;
#pragma unroll 8
    for (uint k = get_local_id(0); k < (uint)get_num_groups(0); k += get_local_size(0)) {
        value = combine(value, ((volatile global dtype*)partial)[k]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    fold_group(value, result, values);
}

kernel void fold_at_once(global dtype* result, global dtype* scratch,
                         global const dtype* restrict x, ulong n, ulong share, local dtype* values) {
    fold_groups(fold_share(x, x, false, n, share), result, scratch, values);
}
#endif

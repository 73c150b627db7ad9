// y = A x + beta * y for a square matrix whose rows share a few patterns, each stored once. Row r
// has the pattern p = row_patterns[r], whose entries are those from pattern_offsets[p] to below
// pattern_offsets[p + 1]. An entry has a value, and its column's distance from the diagonal. With a
// beta of 0, y is not read.
//
// A work-item takes several rows at once, and reads a pattern once for all those that share it.
//
//   tpb    work-items in a group
//   vpt    rows for each work-item on a GPU, tpb apart so that loads coalesce
//   batch  entries of a pattern that a work-item on a GPU loads at once
//   vec    neighbouring rows that a CPU takes as one vector

#include "../vectors.cl"

#define PATTERNS                                                                      \
    global const int *restrict pattern_offsets, global const int *restrict distances, \
        global const dtype *restrict values

// `x` points at the row's diagonal.
dtype multiply_row(int pattern, global const int* pattern_offsets, global const int* distances,
                   global const dtype* values, global const dtype* x) {
    dtype sum = 0;
#pragma unroll 1
    for (int at = pattern_offsets[pattern]; at < pattern_offsets[pattern + 1]; ++at) {
        sum += values[at] * x[distances[at]];
    }
    return sum;
}

#if vec == 1

kernel __attribute__((reqd_work_group_size(tpb, 1, 1))) void multiply_tiles(
    global dtype* restrict y, global const int* restrict row_patterns, PATTERNS,
    global const dtype* restrict x, uint rows, dtype beta) {
    const uint first = (uint)get_group_id(0) * (tpb * vpt) + (uint)get_local_id(0);
    if (first >= rows) return;
    y += first;
    x += first;
    row_patterns += first;

    int own[vpt];
    dtype sums[vpt];
#pragma unroll
    for (uint k = 0; k < vpt; ++k) {
        const bool exists = first + k * tpb < rows;
        own[k] = exists ? row_patterns[k * tpb] : -1;
        sums[k] = beta * (exists && beta != 0 ? y[k * tpb] : 0);
    }

    // One odd row must not set the pattern for all.
    const int common = own[0] == own[vpt / 2] || own[vpt - 1] < 0 ? own[0] : own[vpt - 1];
    const int end = pattern_offsets[common + 1];
#pragma unroll 1
    for (int at = pattern_offsets[common]; at < end; at += batch) {
#pragma unroll
        for (int i = 0; i < batch; ++i) {
            const bool exists = at + i < end;
            const dtype value = exists ? values[at + i] : 0;
            global const dtype* from = x + (exists ? distances[at + i] : 0);
#pragma unroll
            for (uint k = 0; k < vpt; ++k) {
                sums[k] += value * (exists && own[k] == common ? from[k * tpb] : 0);
            }
        }
    }

#pragma unroll
    for (uint k = 0; k < vpt; ++k) {
        if (own[k] == common) {
            y[k * tpb] = sums[k];
        } else if (own[k] >= 0) {
            y[k * tpb] = (beta != 0 ? beta * y[k * tpb] : 0) +
                         multiply_row(own[k], pattern_offsets, distances, values, x + k * tpb);
        }
    }
}

#else

kernel void multiply_spans(global dtype* restrict y, global const int* restrict row_patterns,
                           PATTERNS, global const dtype* restrict x, uint rows, uint span,
                           dtype beta) {
    size_t row = get_global_id(0) * span;
    const size_t end = min(row + span, (size_t)rows);
    while (row < end) {
        const int pattern = row_patterns[row];
        if (row + vec > end || !all(JOIN(vload, vec)(0, row_patterns + row) == pattern)) {
            y[row] = (beta != 0 ? beta * y[row] : 0) +
                     multiply_row(pattern, pattern_offsets, distances, values, x + row);
            ++row;
            continue;
        }
        Vector sums = beta != 0 ? beta * load_unaligned(y + row) : (Vector)0;
        for (int at = pattern_offsets[pattern]; at < pattern_offsets[pattern + 1]; ++at) {
            sums += values[at] * load_unaligned(x + row + distances[at]);
        }
        JOIN(vstore, vec)(sums, 0, y + row);
        row += vec;
    }
}

#endif

// The moving average for a window of 2 * FAN or more, at a cost that grows with its logarithm.
//
// `sums` is a pyramid: its first level holds the sums of FAN values of x each, the next level the
// sums of FAN of those, and so on. A work-item makes FAN outputs. The values that all their windows
// share come from the pyramid, and the few on either side are added one by one. Nothing is ever
// subtracted, so an output's error depends on its own window alone.

#include "../vectors.cl"

#define FAN 16

// Makes one level, counted from 0. A block of fewer than FAN values has no sum.
kernel void sum_blocks(global dtype* sums, global const dtype* x, long n, int level) {
    global const dtype* below = x;
    for (int k = 0; k < level; ++k) {
        below = sums;
        n /= FAN;
        sums += n;
    }
    const long block = get_global_id(0);
    if (block >= n / FAN) return;
    dtype sum = 0;
    for (int k = 0; k < FAN; ++k) sum += below[block * FAN + k];
    sums[block] = sum;
}

// The sum of x from `begin` to below `end`. The levels follow each other in `sums`.
dtype sum_range(global const dtype* x, global const dtype* sums, long n, long begin, long end) {
    dtype total = 0;
    for (global const dtype* level = x; begin < end; begin /= FAN, end /= FAN) {
        dtype sum = 0;
        while (begin < end && begin % FAN != 0) sum += level[begin++];
        while (begin < end && end % FAN != 0) sum += level[--end];
        total += sum;
        level = sums;
        n /= FAN;
        sums += n;
    }
    return total;
}

// The window of output i ends `after` values past x[i], and may end past x itself.
kernel void long_window(global dtype* restrict y, global const dtype* restrict x,
                        global const dtype* restrict sums, long n, long window, long after) {
    const long first = get_global_id(0) * FAN;
    if (first >= n) return;
    const long last = first + after;  // Of the first output's window.

    // older[j] is what lies before `last` in the window of output j.
    dtype older[FAN];
    dtype sum = sum_range(x, sums, n, max(last + FAN - window, 0L), min(last, n));
#pragma unroll
    for (int j = FAN - 1; j >= 0; --j) {
        older[j] = sum;
        if (last + j >= window) sum += x[last + j - window];
    }
    dtype newer = 0;
#pragma unroll
    for (int j = 0; j < FAN; ++j) {
        if (first + j < n) {
            const long end = last + j + 1;
            if (end <= n) newer += x[last + j];
            y[first + j] = (older[j] + newer) / (min(end, n) - max(end - window, 0L));
        }
    }
}

// y[i] = the mean of the last `window` values of x up to x[i], or of all so far where there are
// fewer. This is the kernel for a short window: the method and the params are in filter.cl, and
// long_window.cl has the rest.
//
// Each output is summed afresh. A running sum would carry its rounding errors, and any NaN, onward.

#define BEFORE (WINDOW - 1)
#define AFTER 0
#define WEIGHT(k) ((dtype)1 / WINDOW)

#include "../filter.cl"

dtype filter_end(global const dtype* x, constant dtype* weights, long n, long i) {
    const int count = min(i + 1, (long)WINDOW);
    dtype sum = 0;
    for (int k = 0; k < WINDOW; ++k) sum += k < count ? x[i - k] : 0;
    return sum / count;
}

kernel void moving_average(global dtype* restrict y, global const dtype* restrict x, long n,
                           local Vector* tile) {
    filter(y, x, 0, n, tile);
}

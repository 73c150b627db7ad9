// y[i] = the mean of the values of x in a window around i, which is cut short at the ends of x. This
// is the kernel for a short window: the method and the params are in filter.cl, and long_window.cl
// has the rest.
//
//   WINDOW  values in a whole window
//   AFTER   those of them that come after i
//
// Each output is summed afresh. A running sum would carry its rounding errors, and any NaN, onward.

#define BEFORE (WINDOW - 1 - AFTER)
#define WEIGHT(k) ((dtype)1 / WINDOW)

#include "../filter.cl"

dtype filter_end(global const dtype* x, constant dtype* weights, long n, long i) {
    const long last = min(i + AFTER, n - 1);
    const int count = last + 1 - max(i - BEFORE, 0L);
    dtype sum = 0;
    for (int k = 0; k < WINDOW; ++k) sum += k < count ? x[last - k] : 0;
    return sum / count;
}

kernel void moving_average(global dtype* restrict y, global const dtype* restrict x, long n,
                           local Vector* tile) {
    filter(y, x, 0, n, tile);
}

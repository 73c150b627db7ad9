// y = x convolved with 21 weights: y[i] = the sum of weights[k] * x[i + 10 - k], where x goes on
// past either end with the value that it has there. The method and the params are in filter.cl.

#define BEFORE 10
#define AFTER 10
#define WEIGHT(k) weights[BEFORE + AFTER - (k)]

#include "../filter.cl"

dtype filter_end(global const dtype* x, constant dtype* weights, long n, long i) {
    dtype sum = 0;
    for (int k = 0; k < TAPS; ++k) sum += WEIGHT(k) * x[clamp(i - BEFORE + k, 0L, n - 1)];
    return sum;
}

kernel void stencil(global dtype* restrict y, global const dtype* restrict x,
                    constant dtype* weights, long n, local Vector* tile) {
    filter(y, x, weights, n, tile);
}

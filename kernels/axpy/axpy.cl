// y = alpha * x + beta * y, for any n from 1 up. With a beta of 0, y is not read. The method and the
// params are in map.cl.

#include "../map.cl"

kernel void axpy(global dtype* y, global const dtype* x, dtype alpha, ulong n, dtype beta) {
    // A compiler may fuse either of two products with their sum, so 1 * y could change the rounding.
    if (beta == 1) {
        MAP(y, n, alpha * AT(x) + AT(y))
    } else if (beta == 0) {
        MAP(y, n, alpha * AT(x))
    } else {
        MAP(y, n, alpha * AT(x) + beta * AT(y))
    }
}

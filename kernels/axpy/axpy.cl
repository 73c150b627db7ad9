// y = alpha * x + y, for any n from 1 up. The method and the params are in map.cl.

#include "../map.cl"

kernel void axpy(global dtype* y, global const dtype* x, dtype alpha, ulong n) {
    MAP(y, n, alpha * AT(x) + AT(y))
}

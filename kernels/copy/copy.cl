// y = x, for any n from 1 up. The method and the params are in map.cl.

#include "../map.cl"

kernel void copy(global dtype* y, global const dtype* x, ulong n) {
    MAP(y, n, AT(x))
}

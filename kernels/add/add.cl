// c = a + b, for any n from 1 up. The method and the params are in map.cl.

#include "../map.cl"

kernel void add(global dtype* c, global const dtype* a, global const dtype* b, ulong n) {
    MAP(c, n, AT(a) + AT(b))
}

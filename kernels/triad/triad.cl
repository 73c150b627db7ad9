// a += b + c * d, for any n from 1 up. The method and the params are in map.cl.

#include "../map.cl"

kernel void triad(global dtype* a, global const dtype* b, global const dtype* c,
                  global const dtype* d, ulong n) {
    MAP(a, n, AT(a) + (AT(b) + AT(c) * AT(d)))
}

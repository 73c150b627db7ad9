// c = pow(a, b), for any n from 1 up. The method and the params are in map.cl.

#include "../map.cl"

kernel void power(global dtype* c, global const dtype* a, global const dtype* b, ulong n) {
    MAP(c, n, pow(AT(a), AT(b)))
}

// out = a * b + c / d, for any n from 1 up. The method and the params are in map.cl.

#include "../map.cl"

kernel void muldiv(global dtype* out, global const dtype* a, global const dtype* b,
                   global const dtype* c, global const dtype* d, ulong n) {
    MAP(out, n, AT(a) * AT(b) + AT(c) / AT(d))
}

// With `fused` false these three run in turn, as an array library without fusion would have it.

kernel void multiply(global dtype* out, global const dtype* a, global const dtype* b, ulong n) {
    MAP(out, n, AT(a) * AT(b))
}

kernel void divide(global dtype* out, global const dtype* c, global const dtype* d, ulong n) {
    MAP(out, n, AT(c) / AT(d))
}

kernel void accumulate(global dtype* out, global const dtype* quotient, ulong n) {
    MAP(out, n, AT(out) + AT(quotient))
}

// c = pow(a, b), for any n from 1 up. The method and the other params are in map.cl.
//
//   method  library: OpenCL's pow
//           in_double: exp(b * log(a)) in double, which is as accurate for floats, and on PoCL
//                      three times as fast

#include "../map.cl"

#ifdef method_in_double
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define WIDEN JOIN(convert_double, vec)

__attribute__((overloadable)) float raise(float a, float b) { return pow(a, b); }

__attribute__((overloadable, always_inline)) Vector raise(Vector a, Vector b) {
    const VECTOR_OF(double) exponent = WIDEN(b) * log(WIDEN(a));
    // Every special case of pow ends here: an `a` of 0 or less, an infinity, a NaN.
    if (any(!isfinite(exponent))) return pow(a, b);
    return JOIN(convert_float, vec)(exp(exponent));
}
#else
#define raise pow
#endif

kernel void power(global dtype* c, global const dtype* a, global const dtype* b, ulong n) {
    MAP(c, n, raise(AT(a), AT(b)))
}

// Adds up `count` matrices of `size` values each, which follow each other in `parts`.

#ifdef dtype_double
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

kernel void add_parts(global dtype* restrict c, global const dtype* restrict parts, ulong size,
                      uint count) {
    const size_t at = get_global_id(0);
    if (at >= size) return;
    dtype sum = 0;
    for (uint part = 0; part < count; ++part) sum += parts[part * size + at];
    c[at] = sum;
}

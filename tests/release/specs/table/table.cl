// y = x * x.
//
//   offset  is added to each result, so only 0 is right

kernel void square(global int* y, global const int* x) {
    const size_t i = get_global_id(0);
    y[i] = x[i] * x[i] + offset;
}

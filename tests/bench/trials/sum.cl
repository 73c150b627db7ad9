// result += the sum of x. A group adds up one tile in local memory, and then adds to result.
//
//   tpb  work-items in a group, a power of two
//   vpt  values for each work-item

kernel void sum(global int* result, global const int* x, int n) {
    local int sums[tpb];
    const int item = get_local_id(0);
    const int start = get_group_id(0) * tpb * vpt + item;
    int own = 0;
    for (int i = 0; i < vpt; ++i) {
        if (start + i * tpb < n) own += x[start + i * tpb];
    }
    sums[item] = own;
    for (int width = tpb / 2; width > 0; width /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item < width) sums[item] += sums[item + width];
    }
    if (item == 0) atomic_add(result, sums[0]);
}

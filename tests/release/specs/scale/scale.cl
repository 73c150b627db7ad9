// y = alpha * x, for any n from 1 up.
//
//   tpb    work-items in a group
//   vpt    values for each work-item
//   fault  what goes wrong, at every size: nothing, the result or the launch

#ifdef fault_launch
__attribute__((reqd_work_group_size(3, 1, 1)))
#endif
kernel void scale(global dtype* y, global const dtype* x, dtype alpha, uint n) {
    const size_t first = get_global_id(0) * vpt;
    for (size_t i = first; i < first + vpt && i < n; ++i) {
        y[i] = alpha * x[i];
#ifdef fault_result
        y[i] += 1;
#endif
    }
}

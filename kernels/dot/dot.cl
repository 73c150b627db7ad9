// result = the sum of x[i] * y[i], for any n from 1 up. The method is in fold.cl, and the params
// are those of `reduce`.

#include "../fold.cl"

kernel void dot_product(global dtype* restrict out, global const dtype* restrict x,
                        global const dtype* restrict y, ulong n, ulong share, local dtype* values) {
    fold_group(fold_share(x, y, true, n, share), out + get_group_id(0), values);
}

#ifdef __NV_CL_C_VERSION
kernel void dot_product_at_once(global dtype* result, global dtype* scratch,
                                global const dtype* restrict x, global const dtype* restrict y,
                                ulong n, ulong share, local dtype* values) {
    fold_groups(fold_share(x, y, true, n, share), result, scratch, values);
}
#endif

// result = the sum of x[i] * y[i], for any n from 1 up. The method is in fold.cl, and the params
// are those of `reduce`.

#include "../fold.cl"

kernel void dot_product(global dtype* result, global dtype* partial, global ulong* arrivals,
                        global const dtype* restrict x, global const dtype* restrict y, ulong n,
                        ulong share, local dtype* values) {
    fold_groups(fold_share(x, y, true, n, share), result, partial, arrivals, values);
}

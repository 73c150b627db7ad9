// result = the sum, the minimum or the maximum of x, for any n from 1 up. The method is in fold.cl.
//
//   tpb       work-items in a group
//   vpt       vectors for each work-item, or a multiple of that where per_unit limits the groups
//   vec       values in a vector
//   per_unit  the most groups for each compute unit
//   access    strided or blocked
//   finish    launch or last_group

#include "../fold.cl"

// Small whole numbers hold their extreme many times over, so a check would pass a Config that
// stops early. This puts the only extreme in the last place.
kernel void plant_extreme(global dtype* x, ulong n, int extreme) { x[n - 1] = extreme; }

// Sorts a few keys in one launch of one group, by a bitonic network in local memory.

#include "keys.cl"

// `staged` has room for `size` ranks: a power of two, and n or more.
kernel void sort_few(global Key* restrict sorted, global const Key* restrict keys, uint n,
                     uint size, local Key* staged) {
    const uint item = get_local_id(0);
    const uint items = get_local_size(0);
    for (uint i = item; i < size; i += items) staged[i] = i < n ? rank_of(keys[i]) : LAST_RANK;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint run = 2; run <= size; run *= 2) {
        for (uint gap = run / 2; gap > 0; gap /= 2) {
            for (uint pair = item; pair < size / 2; pair += items) {
                const uint low = 2 * pair - (pair & (gap - 1));
                const Key a = staged[low];
                const Key b = staged[low + gap];
                const bool rising = (low & run) == 0;
                staged[low] = rising ? min(a, b) : max(a, b);
                staged[low + gap] = rising ? max(a, b) : min(a, b);
            }
            barrier(CLK_LOCAL_MEM_FENCE);
        }
    }
    for (uint i = item; i < n; i += items) sorted[i] = key_of(staged[i]);
}

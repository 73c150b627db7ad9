kernel void finish(global dtype* result, global dtype* total, global uint* kept,
                   global const dtype* from, global const uint* order) {
    for (uint i = 0; i < CELLS; ++i) {
        result[i] = from[i];
        total[i % PARTS] += from[i];
        kept[i] = order[i];
    }
}

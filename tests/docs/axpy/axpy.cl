// The kernels that the examples of docs/spec.md launch.

kernel void axpy(global dtype* y, global const dtype* x, dtype alpha, uint n) {
    for (int k = 0; k < vpt; ++k) {
        const size_t i = (get_group_id(0) * vpt + k) * get_local_size(0) + get_local_id(0);
        if (i < n) y[i] += alpha * x[i];
    }
}

kernel void plain_axpy(global dtype* y, global const dtype* x, dtype alpha) {
    y[get_global_id(0)] += alpha * x[get_global_id(0)];
}

kernel void scale(global dtype* y, global const dtype* x, dtype alpha) {
    y[get_global_id(0)] = alpha * x[get_global_id(0)];
}

kernel void make_ramp(global dtype* x) { x[get_global_id(0)] = get_global_id(0); }

kernel void smooth(global dtype* y, global const dtype* x, int round) {
    const size_t i = get_global_id(0);
    y[i] = (x[i - 1] + x[i] + x[i + 1]) / 3;
}

kernel void transpose(global dtype* y, global const dtype* x, int2 sides, local dtype* tile) {
    const int column = get_global_id(0), row = get_global_id(1);
    local dtype* mine = tile + get_local_id(1) * get_local_size(0) + get_local_id(0);
    if (column >= sides.x || row >= sides.y) return;
    *mine = x[row * sides.x + column];
    y[column * sides.y + row] = *mine;
}

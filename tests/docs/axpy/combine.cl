kernel void combine(global dtype* y, global const dtype* x) {
    y[get_global_id(0)] = y[get_global_id(0)] OPERATOR x[get_global_id(0)];
}

// Blends an image with a tint, and passes it between two buffers.
//
//   weight  the image's share of the blend
//   fused   whether to blend with one instruction
//   mode    exact or fast

kernel void tint(global dtype* to, global const dtype* image, float4 colour, int2 shape,
                 dtype gain, local dtype* row) {
    const size_t i = get_global_id(1) * WIDTH + get_global_id(0);
    if (get_global_id(0) >= shape.x) return;
#if fused && defined(mode_fast)
    to[i] = gain * fma((dtype)weight, image[i] - colour.x, (dtype)colour.x);
#else
    to[i] = gain * BLEND(image[i], colour.x);
#endif
}

kernel void move(global dtype* to, global const dtype* from, int turn) {
    to[get_global_id(0)] = from[get_global_id(0)];
}

kernel void mark(global dtype* state, global const int* signs, global const dtype* zeros,
                 global const dtype* ramp, float2 limits) {
    const size_t i = get_global_id(0);
    state[i] += clamp((float)(signs[i] + zeros[i] + ramp[i]), limits.x, limits.y);
}

"""One kernel for each kind of argument that a Spec can hold."""

import numpy as np
import pyopencl as cl
from device import buffer_of, context, kernels_of, queue, show, zeros

SOURCE = """
typedef float real;
typedef struct { int add; float scale; } Step;

kernel void values(global real* y, global const real* x, global int* unused, Step step,
                   real third, int2 pair, ulong huge, int i) {
    size_t at = get_global_id(0);
    y[at] = x[at] * step.scale + step.add + third + pair.y;
    y[at] += (int)(huge >> 62) + i + (unused == 0) + BIAS;
}
kernel void twice(global int* y, global const int* x) {
    y[get_global_id(0)] = 2 * x[get_global_id(0)] + 1;
}
kernel void sample(global float4* y, read_only image2d_t picture, sampler_t edge) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    y[at.y * 8 + at.x] = read_imagef(picture, edge, at - 1);
}
kernel void mirror(global int* y, local int* tile) {
    tile[get_local_id(0)] = get_global_id(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    y[get_global_id(0)] = tile[TILE - 1 - get_local_id(0)];
}
"""

kernels = kernels_of(SOURCE, "-D TILE=16 -D BIAS=0.5f")

y = zeros(64)
x = buffer_of(np.arange(64, dtype=np.float32), cl.mem_flags.HOST_NO_ACCESS)
step = np.array((3, 0.25), np.dtype([("add", np.int32), ("scale", np.float32)]))
scalars = np.float32(1 / 3), cl.cltypes.make_int2(4, -5), np.uint64(2**64 - 1), np.int32(-7)
kernels["values"](queue, (48,), None, y, x, None, step, *scalars, global_offset=(16,))
show("values", y)

whole = buffer_of(np.arange(1024, dtype=np.int32))
part = whole.get_sub_region(2048, 256)
kernels["twice"](queue, (64,), (4,), part, part)
show("twice", whole)

pixels = np.arange(4 * 8 * 4, dtype=np.uint8).reshape(4, 8, 4)
picture = cl.image_from_array(context, pixels, 4, norm_int=True)
edge = cl.Sampler(context, False, cl.addressing_mode.CLAMP_TO_EDGE, cl.filter_mode.NEAREST)
y = zeros(4 * 8 * 4)
kernels["sample"](queue, (8, 4), None, y, picture, edge)
show("sample", y)

y = zeros(64)
kernels["mirror"](queue, (64,), (16,), y, cl.LocalMemory(64))
show("mirror", y)

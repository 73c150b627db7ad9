// counts[row][column] = how many steps z = z * z + c are taken from z = 0 before |z| passes 2, up
// to `iterations`, for c = (left + column * column_step, top + row * row_step).
//
// The orbit is chaotic, so one rounding changes a count. No operations are fused, and every Config
// on every device gives the counts of the plain formula in `dtype`.
//
//   tpb_x, tpb_y  the shape of a group; a square one holds fewer pixels that wait for a slow one
//   vec           pixels of a row that a work-item steps together
//   burst         steps between two tests of whether all its pixels have escaped
//   skip_inside   take no steps inside the main cardioid and the largest bulb, which never escape

#include "../vectors.cl"

#pragma OPENCL FP_CONTRACT OFF

// What comparing Vectors gives.
#if vec == 1
typedef int Mask;
#define ANY(mask) (mask)
#else
#ifdef dtype_double
typedef VECTOR_OF(long) Mask;
#else
typedef VECTOR_OF(int) Mask;
#endif
#define ANY(mask) any(mask)
#endif

// Both shapes are shrunk by far more than any rounding error.
Mask inside(Vector x, dtype y) {
    const Vector shifted = x - (dtype)0.25f;
    const Vector q = shifted * shifted + y * y;
    return (q * (q + shifted) < y * y / 4 - (dtype)1e-5f) |
           ((x + 1) * (x + 1) + y * y < (dtype)0.0624f);
}

kernel void mandelbrot(global uint* counts, uint width, uint height, int iterations, dtype left,
                       dtype top, dtype column_step, dtype row_step) {
    const uint column = get_global_id(0) * vec;
    const uint row = get_global_id(1);
    if (column >= width || row >= height) return;

    Lanes columns;
#pragma unroll
    for (uint k = 0; k < vec; ++k) columns.lane[k] = column + k;
    const Vector cx = left + columns.vector * column_step;
    const dtype cy = top + row * row_step;

    const Mask skipped = skip_inside ? inside(cx, cy) : (Mask)0;
    Mask alive = !skipped;
    Mask steps = 0;
    Vector x = 0, y = 0;
    for (uint done = 0; done < iterations && ANY(alive); done += burst) {
#pragma unroll
        for (uint k = 0; k < burst; ++k) {
            const Vector xx = x * x, yy = y * y;
            alive &= xx + yy <= 4;
            // True is 1 in a scalar and -1 in a vector.
            steps += vec == 1 ? alive : -alive;
            y = (x + x) * y + cy;
            x = xx - yy + cx;
        }
    }
    steps = skipped || steps > iterations ? (Mask)iterations : steps;

    const union {
        VECTOR_OF(uint) vector;
        uint lane[vec];
    } result = {JOIN(convert_, VECTOR_OF(uint))(steps)};
    global uint* out = counts + (ulong)row * width + column;
#pragma unroll
    for (uint k = 0; k < vec; ++k) {
        if (column + vec <= width || column + k < width) out[k] = result.lane[k];
    }
}

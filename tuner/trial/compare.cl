// Compares `count` values of two buffers, from `start`, by the rule of comparison.cpp. The
// CUDA Backend builds this text too, after tuner/cuda/opencl_words.cuh.
//
// A work-item takes runs of `run` values: single ones on a GPU, so that loads coalesce, and long
// ones on a CPU. It adds to `found` only at its end, and only if it has something to tell.
//
//   bits      the unsigned integer type of a lane's size
//   lane      a lane's own type
//   floating  whether that is half, bfloat16, float or double
//   is_half   halves are read with vload_half, which needs no extension
//   is_bfloat a bfloat16 is the upper half of a float
//   real      double, or float on a device without it

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#ifndef GLOBAL
#define GLOBAL global
#define JOIN(a, b) a##b
#define AS(type, value) JOIN(as_, type)(value)
#endif

enum { FAILED, HOLES, FIRST_FROM_END, LARGEST_ERROR };
enum { SAME_BITS = 1, WITH_HOLES = 2, THREE_LANES = 4 };

real number_of(bits value) {
#if is_half
    return vload_half(0, (const half*)&value);
#elif is_bfloat
    return AS(float, (uint)value << 16);
#else
    return AS(lane, value);
#endif
}

kernel void compare(GLOBAL const bits* got_values, GLOBAL const bits* want_values, ulong start,
                    uint count, uint run, uint flags, ulong poison, ulong hole, real atol,
                    real rtol, GLOBAL uint* found) {
    got_values += start;
    want_values += start;
    uint failed = 0;
    uint holes = 0;
    uint first = count;
    real largest_error = 0;
    for (uint begin = get_global_id(0) * run; begin < count; begin += get_global_size(0) * run) {
        const uint end = min(begin + run, count);
        for (uint i = begin; i < end; ++i) {
            const bits got = got_values[i];
            const bits want = want_values[i];
            const bool wants_hole = (flags & WITH_HOLES) && want == hole;
            if (got == want && !wants_hole) continue;
            if ((flags & THREE_LANES) && i % 4 == 3) continue;
            if (wants_hole && got == poison) {
                ++holes;
                continue;
            }
            if (got == want) continue;
            if (!wants_hole && !(flags & SAME_BITS)) {
                const real wanted = number_of(want);
#if floating
                if (isnan(wanted) && isnan(number_of(got)) && got != poison) continue;
                const real error = fabs(number_of(got) - wanted);
#else
                const real error = abs_diff(AS(lane, got), AS(lane, want));
#endif
                if (isfinite(wanted) && error <= atol + rtol * fabs(wanted)) {
                    largest_error = error > largest_error ? error : largest_error;
                    continue;
                }
            }
            ++failed;
            first = min(first, i);
        }
    }
    if (failed > 0) {
        atomic_add(&found[FAILED], failed);
        atomic_max(&found[FIRST_FROM_END], count - first);
    }
    if (holes > 0) atomic_add(&found[HOLES], holes);
    // Floats from zero up are ordered as their bits are.
    if (largest_error > 0) atomic_max(&found[LARGEST_ERROR], AS(uint, (float)largest_error));
}

// The workloads for which Boost.Compute has no algorithm, as its examples would write them: one
// work-item for each output, in groups that the driver chooses.

#pragma OPENCL FP_CONTRACT OFF

kernel void stencil(global T* y, global const T* x, constant T* weights) {
    const int i = get_global_id(0), last = get_global_size(0) - 1;
    T sum = 0;
    for (int k = 0; k < 21; ++k) sum = fma(weights[k], x[clamp(i + 10 - k, 0, last)], sum);
    y[i] = sum;
}

kernel void moving_average(global T* y, global const T* x, int window) {
    const int i = get_global_id(0), count = min(i + 1, window);
    T sum = 0;
    for (int k = 0; k < count; ++k) sum += x[i - k];
    y[i] = sum / count;
}

kernel void spmv_csr(global T* y, global const int* row_offsets, global const int* columns,
                     global const T* values, global const T* x) {
    const int row = get_global_id(0);
    T sum = 0;
    for (int k = row_offsets[row]; k < row_offsets[row + 1]; ++k) {
        sum = fma(values[k], x[columns[k]], sum);
    }
    y[row] += sum;
}

kernel void spmv_ccsr(global T* y, global const int* row_patterns, global const int* pattern_offsets,
                      global const int* distances, global const T* values, global const T* x) {
    const int row = get_global_id(0), pattern = row_patterns[row];
    T sum = 0;
    for (int k = pattern_offsets[pattern]; k < pattern_offsets[pattern + 1]; ++k) {
        sum = fma(values[k], x[row + distances[k]], sum);
    }
    y[row] += sum;
}

// Philox4x32-10 with the key 0. A work-item makes 16 bytes.
kernel void random(global T* values, uint n) {
    uint4 words = (uint4)((uint)get_global_id(0), 0, 0, 0);
    for (uint k = 0; k < 10; ++k) {
        const ulong left = words.x * 0xD2511F53UL, right = words.z * 0xCD9E8D57UL;
        words = (uint4)((uint)(right >> 32) ^ words.y ^ k * 0x9E3779B9U, (uint)right,
                        (uint)(left >> 32) ^ words.w ^ k * 0xBB67AE85U, (uint)left);
    }
    const uint word[4] = {words.x, words.y, words.z, words.w};
    for (uint k = 0, i = get_global_id(0) * 16 / sizeof(T); k < 16 / sizeof(T) && i < n; ++k, ++i) {
        values[i] = sizeof(T) == 4 ? (T)(word[k] >> 8) * 0x1p-24f
                                   : (T)(upsample(word[2 * k + 1], word[2 * k]) >> 11) * 0x1p-53f;
    }
}

kernel void mandelbrot(global uint* counts, uint width, uint iterations, T left, T top,
                       T column_step, T row_step) {
    const uint pixel = get_global_id(0);
    const T cx = left + pixel % width * column_step, cy = top + pixel / width * row_step;
    T x = 0, y = 0;
    uint steps = 0;
    for (; steps < iterations && x * x + y * y <= 4; ++steps) {
        const T next_x = x * x - y * y + cx;
        y = 2 * x * y + cy;
        x = next_x;
    }
    counts[pixel] = steps;
}

// The same convolution with one thread for each pixel, which gives the expected values.

__global__ void convolve_plainly(float* filtered, const float* image, const float* filter,
                                 int width, int height) {
    const size_t pixel = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
    if (pixel >= size_t(width) * height) return;
    const float* corner = image + pixel / width * (width + 14) + pixel % width;
    float sum = 0;
    for (int i = 0; i < 15; ++i) {
        for (int j = 0; j < 15; ++j) sum += filter[i * 15 + j] * corner[i * (width + 14) + j];
    }
    filtered[pixel] = sum;
}

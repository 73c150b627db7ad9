// A 15 x 15 convolution of an image that has a border of 7 pixels on each side.
//
// A block copies its part of the image to shared memory. Each thread then sums a tile of pixels in
// registers, with every loop unrolled, so each weight is an operand straight from constant memory.
//
//   block_x, block_y  threads in a block
//   tile_x, tile_y    pixels for each thread
//   adjacent          1: a thread's pixels touch along x, so it loads each value once for all of
//                     them. 0: they are block_x apart, so no two threads meet in a bank.
//   padding           spare floats after each row in shared memory

constexpr int side = 15;
constexpr int border = side - 1;

__constant__ float weights[side * side];

extern "C" __global__ void __launch_bounds__(block_x* block_y)
    convolve(float* __restrict__ filtered, const float* __restrict__ image, int width, int height) {
    constexpr int columns = block_x * tile_x;
    constexpr int rows = block_y * tile_y;
    __shared__ float part[rows + border][columns + border + padding];

    const int left = blockIdx.x * columns;
    const int top = blockIdx.y * rows;
    for (int row = threadIdx.y; row < rows + border; row += block_y) {
        for (int column = threadIdx.x; column < columns + border; column += block_x) {
            const bool inside = top + row < height + border && left + column < width + border;
            part[row][column] =
                inside ? image[size_t(top + row) * (width + border) + left + column] : 0;
        }
    }
    __syncthreads();

    const int first_column = adjacent ? threadIdx.x * tile_x : threadIdx.x;
    const int first_row = threadIdx.y * tile_y;
    constexpr int step = adjacent ? 1 : block_x;
    float sums[tile_y][tile_x] = {};
#pragma unroll
    for (int i = 0; i < side; ++i) {
#pragma unroll
        for (int j = 0; j < side; ++j) {
#pragma unroll
            for (int v = 0; v < tile_y; ++v) {
#pragma unroll
                for (int u = 0; u < tile_x; ++u) {
                    sums[v][u] += weights[i * side + j] *
                                  part[first_row + v + i][first_column + u * step + j];
                }
            }
        }
    }

#pragma unroll
    for (int v = 0; v < tile_y; ++v) {
#pragma unroll
        for (int u = 0; u < tile_x; ++u) {
            const int row = top + first_row + v;
            const int column = left + first_column + u * step;
            if (row < height && column < width) filtered[size_t(row) * width + column] = sums[v][u];
        }
    }
}

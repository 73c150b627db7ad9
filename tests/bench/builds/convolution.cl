// y = the n by n image x, which has a border, under a filter of taps by taps weights.
//
// Every loop over the filter and the tile is unrolled, so a large tile takes seconds to build.
//
//   group_x, group_y  work-items in a group
//   tile_x, tile_y    outputs for each work-item, a group's width or height apart
//   staged            whether a group copies its part of x to local memory first

#define span_x (group_x * tile_x + taps - 1)
#define span_y (group_y * tile_y + taps - 1)

kernel void convolution(global float* y, global const float* x, global const float* weights,
                        int n) {
    const int pitch = n + taps - 1;
    const int left = get_group_id(0) * group_x * tile_x;
    const int top = get_group_id(1) * group_y * tile_y;
    const int own_x = get_local_id(0);
    const int own_y = get_local_id(1);
#if staged
    local float part[span_y][span_x];
    for (int row = own_y; row < span_y; row += group_y) {
        for (int column = own_x; column < span_x; column += group_x) {
            part[row][column] = x[min(top + row, pitch - 1) * pitch + min(left + column, pitch - 1)];
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
#endif

    float sums[tile_y][tile_x] = {{0}};
#pragma unroll
    for (int down = 0; down < taps; ++down) {
#pragma unroll
        for (int across = 0; across < taps; ++across) {
            const float weight = weights[down * taps + across];
#pragma unroll
            for (int i = 0; i < tile_y; ++i) {
#pragma unroll
                for (int j = 0; j < tile_x; ++j) {
                    const int row = own_y + i * group_y;
                    const int column = own_x + j * group_x;
#if staged
                    sums[i][j] += weight * part[row + down][column + across];
#else
                    const int corner = min(top + row, n - 1) * pitch + min(left + column, n - 1);
                    sums[i][j] += weight * x[corner + down * pitch + across];
#endif
                }
            }
        }
    }
#pragma unroll
    for (int i = 0; i < tile_y; ++i) {
#pragma unroll
        for (int j = 0; j < tile_x; ++j) {
            const int row = top + own_y + i * group_y;
            const int column = left + own_x + j * group_x;
            if (row < n && column < n) y[row * n + column] = sums[i][j];
        }
    }
}

// How c = a @ b is cut up, on a GPU and on a CPU. All three are row-major: a is m x k, b is k x n.
//
// A group owns a block of c, made of tiles that each stay in registers. It goes along k a slice at
// a time.
//
//   tile_m, tile_n    rows and columns of a tile
//   group_m, group_n  tiles down and across a block
//   slice             steps along k that are staged in local memory at once
//   vec               values in a vector
//   steps             steps along k that are unrolled
//   band              blocks that groups go down before they move across. Those that run together
//                     then share more of a and b in the cache.

#include "../vectors.cl"

#define BLOCK_M (group_m * tile_m)
#define BLOCK_N (group_n * tile_n)
#define TILE_VECTORS (tile_n / vec)

#define PRAGMA(words) _Pragma(#words)
#define UNROLL PRAGMA(unroll)
#define UNROLL_BY(count) PRAGMA(unroll count)

// The first row and column of this group's block.
uint2 block_corner(uint m, uint n, uint band_blocks) {
    const uint down = (m + BLOCK_M - 1) / BLOCK_M;
    const uint in_band = band_blocks * ((n + BLOCK_N - 1) / BLOCK_N);
    const uint top = (uint)get_group_id(0) / in_band * band_blocks;
    const uint place = (uint)get_group_id(0) % in_band;
    const uint height = min(band_blocks, down - top);
    return (uint2)((top + place % height) * BLOCK_M, place / height * BLOCK_N);
}

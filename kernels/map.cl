// MAP(out, n, value) sets the first n elements of `out` to `value`, an expression in which AT(x) is
// the matching element of the buffer x. It is the whole body of an elementwise kernel.
//
// A group owns one tile of tpb * vpt vectors. Only the last tile can be short, so only it tests
// bounds; the others make all their loads before their first store.
//
//   tpb     work-items in a group
//   vpt     vectors for each work-item
//   access  strided: neighbouring work-items take neighbouring vectors, so a GPU's loads coalesce
//           blocked: a work-item's vectors follow each other, as a CPU's prefetcher expects

#include "vectors.cl"

// Where this work-item's k-th vector starts.
ulong map_place(uint k) {
    const uint items = get_local_size(0);
#ifdef access_blocked
    const uint in_tile = (uint)get_local_id(0) * vpt + k;
#else
    const uint in_tile = k * items + (uint)get_local_id(0);
#endif
    return ((ulong)get_group_id(0) * (items * vpt) + in_tile) * vec;
}

// `Piece` is a vector or a single value, and `at` its place, in the block where MAP puts `value`.
#define AT(buffer) (*(global const Piece*)(buffer + at))

#define MAP(out, n, value)                                                 \
    typedef StoredVector Piece;                                            \
    if ((get_group_id(0) + 1) * (ulong)get_local_size(0) * vpt * vec <= n) { \
        Vector results[vpt];                                               \
        _Pragma("unroll") for (uint k = 0; k < vpt; ++k) {                 \
            const ulong at = map_place(k);                                 \
            results[k] = value;                                            \
        }                                                                  \
        _Pragma("unroll") for (uint k = 0; k < vpt; ++k) {                 \
            store_vector(out + map_place(k), results[k]);                  \
        }                                                                  \
        return;                                                            \
    }                                                                      \
    _Pragma("unroll 1") for (uint k = 0; k < vpt; ++k) {                   \
        ulong at = map_place(k);                                           \
        if (at + vec <= n) {                                               \
            store_vector(out + at, value);                                 \
        } else {                                                           \
            typedef dtype Piece;                                           \
            _Pragma("unroll 1") for (; at < n; ++at) out[at] = value;      \
        }                                                                  \
    }

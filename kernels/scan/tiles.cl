// The prefix sum of x into y on a GPU, for any n from 1 up.
//
// A group scans a tile of tpb * vpt vectors in registers. Each warp has one run of the tile, and its
// lanes take neighbouring vectors, so loads and stores coalesce with no stop in local memory.
//
//   mode    inclusive: y[i] counts x[i]; exclusive: it does not
//   method  how a group learns the sum of all that comes before its tile
//           two_pass: a first launch sums each group's span of tiles, so x is read twice
//           look_back: from what earlier groups publish. It needs groups to start in order and to
//           run while others wait, as NVIDIA's do. Rounding may differ from run to run.
//           Where tiles are few, each posts its sum to every later one, which takes one launch.
//   tpb     work-items in a group
//   vpt     vectors for each work-item
//   vec     values in a vector
//   window  earlier tiles that a look-back reads at once
//   spread  64-bit words from one tile's state to the next. A cache line for each spares the groups
//           that wait from queueing at one line, which gains 12% on an H100.

#include "../vectors.cl"
#include "../mailbox.cl"

#define Summand dtype
#include "../warp.cl"

#define TILE (tpb * vpt * vec)

// Where this work-item's k-th vector starts in a tile.
uint place_in_tile(uint k) { return ((own_warp() * vpt + k) * WARP + own_lane()) * vec; }

// `left` values remain from `x` on. A short tile is filled up with zeros.
void load_tile(Lanes* own, global const dtype* x, ulong left) {
    if (left >= TILE) {
#pragma unroll
        for (uint k = 0; k < vpt; ++k) own[k].vector = load_vector(x + place_in_tile(k));
        return;
    }
#pragma unroll
    for (uint k = 0; k < vpt; ++k) {
#pragma unroll
        for (uint i = 0; i < vec; ++i) {
            const uint at = place_in_tile(k) + i;
            own[k].lane[i] = at < (uint)left ? x[at] : 0;
        }
    }
}

void store_tile(global dtype* y, const Lanes* own, dtype before, ulong left) {
    if (left >= TILE) {
#pragma unroll
        for (uint k = 0; k < vpt; ++k) store_vector(y + place_in_tile(k), own[k].vector + before);
        return;
    }
#pragma unroll
    for (uint k = 0; k < vpt; ++k) {
#pragma unroll
        for (uint i = 0; i < vec; ++i) {
            const uint at = place_in_tile(k) + i;
            if (at < (uint)left) y[at] = own[k].lane[i] + before;
        }
    }
}

// Scans each warp's run, and gives the sums of the runs.
Sums scan_runs(Lanes* own, local Exchange* exchange) {
    dtype of_run = 0;
#pragma unroll
    for (uint k = 0; k < vpt; ++k) {
        dtype sum = 0;
#pragma unroll
        for (uint i = 0; i < vec; ++i) {
            const dtype before = sum;
            sum += own[k].lane[i];
#ifdef mode_inclusive
            own[k].lane[i] = sum;
#else
            own[k].lane[i] = before;
#endif
        }
        const Sums sums = sum_lanes(sum, exchange);
        own[k].vector += of_run + sums.before;
        of_run += sums.all;
    }
    return sum_warps(of_run, exchange);
}

#ifdef method_two_pass

// The last span's sum is never needed, so all of these are whole.
kernel __attribute__((reqd_work_group_size(tpb, 1, 1))) void sum_spans(
    global dtype* restrict span_sums, global const dtype* restrict x, ulong span) {
    local Exchange exchange;
    x += get_group_id(0) * span;
    Lanes total = {(Vector)0};
    for (ulong at = 0; at < span; at += TILE) {
#pragma unroll
        for (uint k = 0; k < vpt; ++k) total.vector += load_vector(x + at + place_in_tile(k));
    }
    dtype sum = 0;
#pragma unroll
    for (uint i = 0; i < vec; ++i) sum += total.lane[i];
    sum = sum_group(sum, &exchange).all;
    if (get_local_id(0) == 0) span_sums[get_group_id(0)] = sum;
}

kernel __attribute__((reqd_work_group_size(tpb, 1, 1))) void scan_spans(
    global dtype* restrict y, global const dtype* restrict x,
    global const dtype* restrict span_sums, ulong n, ulong span) {
    local Exchange exchange;
    // What the first launch read last is the likeliest to be in the cache still.
    const uint group = get_num_groups(0) - 1 - get_group_id(0);
    dtype before_span = 0;
    for (uint i = get_local_id(0); i < group; i += tpb) before_span += span_sums[i];
    before_span = sum_group(before_span, &exchange).all;

    dtype in_span = 0;
    for (ulong at = group * span; at < min(n, (group + 1) * span); at += TILE) {
        Lanes own[vpt];
        load_tile(own, x + at, n - at);
        const Sums sums = scan_runs(own, &exchange);
        store_tile(y + at, own, before_span + (in_span + sums.before), n - at);
        in_span += sums.all;
    }
}

#else

// Tile t has t Mailboxes, one for each earlier tile.
uint first_box(uint tile) { return tile * (tile - 1) / 2; }

kernel __attribute__((reqd_work_group_size(tpb, 1, 1))) void scan_few_tiles(
    global dtype* restrict y, global const dtype* restrict x, global Mailbox* boxes, ulong n) {
    local Exchange exchange;
    const uint tile = get_group_id(0);
    const ulong at = tile * (ulong)TILE;

    Lanes own[vpt];
    load_tile(own, x + at, n - at);
    const Sums sums = scan_runs(own, &exchange);
    for (uint later = tile + 1 + get_local_id(0); later < get_num_groups(0); later += tpb) {
        post(boxes + first_box(later) + tile, sums.all);
    }
    dtype before = 0;
    for (uint earlier = get_local_id(0); earlier < tile; earlier += tpb) {
        before += collect(boxes + first_box(tile) + earlier);
    }
    store_tile(y + at, own, sum_group(before, &exchange).all + sums.before, n - at);
}

// A tile's state is one 64-bit word for each 32 bits of its sum, and each word says what kind of
// sum it is part of. A word is written whole, so no fence is needed.
enum { not_ready, of_tile, up_to_tile };

void publish(volatile global ulong* state, uint kind, dtype sum) {
    const uint2 words = to_words(sum);
    state[0] = upsample(kind, words.x);
    if (WORDS == 2) state[1] = upsample(kind, words.y);
}

// Returns the kind of the `sum`.
uint wait_for(volatile global const ulong* state, dtype* sum) {
    ulong low, high;
    do {
        low = state[0];
        high = WORDS == 2 ? state[1] : low;
    } while (low >> 32 == not_ready || low >> 32 != high >> 32);
    *sum = from_words((uint2)((uint)low, (uint)high));
    return low >> 32;
}

// The sum of all tiles before this group's. `nearest` starts at `window`, and ends as the distance
// to the first tile of the last window that knows the sum up to itself.
dtype sum_earlier_tiles(global const ulong* states, local uint* nearest, local Exchange* exchange) {
    const int item = get_local_id(0);
    dtype before = 0;
    bool found = get_group_id(0) == 0;
    for (int tile = (int)get_group_id(0) - 1 - item; !found; tile -= window) {
        dtype sum = 0;
        if (item < window && tile >= 0 && wait_for(states + (size_t)tile * spread, &sum) == up_to_tile) {
            atomic_min(nearest, item);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        found = *nearest < window;
        before += sum_group(item <= *nearest ? sum : 0, exchange).all;
    }
    return before;
}

// A cache need not fetch the 32 bytes that are written whole.
kernel void clear_states(global ulong4* states, ulong tiles) {
    if (get_global_id(0) < tiles) states[get_global_id(0) * (spread / 4)] = (ulong4)((ulong)not_ready);
}

kernel __attribute__((reqd_work_group_size(tpb, 1, 1))) void scan_tiles(
    global dtype* restrict y, global const dtype* restrict x, global ulong* states, ulong n) {
    local Exchange exchange;
    local uint nearest;
    const bool leader = get_local_id(0) == 0;
    const ulong at = get_group_id(0) * (ulong)TILE;
    global ulong* state = states + get_group_id(0) * spread;

    Lanes own[vpt];
    load_tile(own, x + at, n - at);
    if (leader) nearest = window;
    const Sums sums = scan_runs(own, &exchange);
    if (leader && at > 0) publish(state, of_tile, sums.all);
    const dtype before = sum_earlier_tiles(states, &nearest, &exchange);
    if (leader) publish(state, up_to_tile, before + sums.all);
    store_tile(y + at, own, before + sums.before, n - at);
}

#endif

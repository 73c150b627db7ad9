// A radix sort on a GPU, for any n from 1 up.
//
// In each pass a group orders one tile of tpb * vpt keys by their digit in local memory, so that
// keys with the same digit leave as one run. A warp's keys are one stretch of the tile, taken 32 at
// a time.
//
//   method  how a group learns where its runs go
//           counted: two more launches in each pass count the tiles' digits and sum the counts
//           look_back: from what earlier groups publish, so a pass reads the keys once. It needs
//           groups to start in order and to run while others wait, as NVIDIA's do.
//   bits    of a digit; there is a work-item for each of its values
//   tpb     work-items in a group
//   vpt     keys for each work-item
//   match   how the lanes of a warp find those with the same digit
//           masks: they set their bits in a word of local memory; ballot: by a vote on each bit
//   window  earlier tiles that a look-back reads at once

#include "digits.cl"

#define Summand uint
#include "../warp.cl"

#define TILE (tpb * vpt)
#define GROUP __attribute__((reqd_work_group_size(tpb, 1, 1)))

// `left` keys remain from `keys` on. A short tile is filled up with keys that sort last.
void load_tile(Key* own, global const Key* keys, uint left) {
    const uint first = own_warp() * WARP * vpt + own_lane();
    keys += first;
    if (left >= TILE) {
#pragma unroll
        for (uint k = 0; k < vpt; ++k) own[k] = keys[k * WARP];
    } else {
#pragma unroll
        for (uint k = 0; k < vpt; ++k) {
            own[k] = first + k * WARP < left ? keys[k * WARP] : key_of(LAST_RANK);
        }
    }
}

void clear_local(local uint* words, uint count) {
    for (uint i = get_local_id(0); i < count; i += tpb) words[i] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
}

#if defined(match_ballot) && defined(__NV_CL_C_VERSION)

// A bit for each lane whose `flag` is, like this one's, zero or not.
uint lanes_alike(uint flag) {
    uint alike;
    __asm__ volatile(
        "{ .reg .pred set;\n"
        "  setp.ne.u32 set, %1, 0;\n"
        "  vote.sync.ballot.b32 %0, set, 0xffffffff;\n"
        "  @!set not.b32 %0, %0; }"
        : "=r"(alike)
        : "r"(flag));
    return alike;
}

void prepare_masks(local uint* masks) {}

// A bit for each lane with this digit.
uint lanes_with(uint digit, local uint* masks) {
    uint peers = ~0U;
#pragma unroll
    for (uint bit = 0; bit < bits; bit += 2) {
        __asm__("lop3.b32 %0, %0, %1, %2, 0x80;"  // The AND of all three.
                : "+r"(peers)
                : "r"(lanes_alike(digit & 1U << bit)), "r"(lanes_alike(digit & 2U << bit)));
    }
    return peers;
}

#else

void prepare_masks(local uint* masks) { clear_local(masks, WARPS * RADIX); }

// The warp's `masks` are zeros again by its next sync.
uint lanes_with(uint digit, local uint* masks) {
    atomic_or(masks + digit, 1U << own_lane());
    sync_warp();
    const uint peers = masks[digit];
    sync_warp();
    if (peers >> own_lane() == 1) masks[digit] = 0;
    return peers;
}

#endif

// Moves the warp's keys to `staged`, keeping the order of those with the same digit. `places` has
// the warp's next free place for each digit.
void stage_keys(local Key* staged, const Key* own, uint pass, local uint* places,
                    local uint* masks) {
#pragma unroll
    for (uint k = 0; k < vpt; ++k) {
        const uint digit = digit_of(own[k], pass);
        const uint peers = lanes_with(digit, masks);
        const uint place = places[digit] + popcount(peers & ((1U << own_lane()) - 1));
        sync_warp();
        if (peers >> own_lane() == 1) places[digit] = place + 1;
        sync_warp();
        staged[place] = own[k];
    }
}

void store_key(global Key* target, local const Key* staged, local const uint* moves, uint at,
               uint pass) {
    const Key key = staged[at];
    target[moves[digit_of(key, pass)] + at] = key;
}

#ifdef method_look_back

// `table` has a word for each tile and digit: 0, or a count of keys with one of these marks. Passes
// use its two halves in turn, and each clears the other half for the next.
#define OF_TILE (1U << 30)
#define UP_TO_TILE (2U << 30)

kernel void clear_totals(global uint* totals) { totals[get_global_id(0)] = 0; }

// Counts the digits of every pass, and clears the table for the first.
kernel GROUP void count_all(global uint* restrict totals, global uint* restrict table,
                            global const Key* restrict keys, uint n) {
    local uint counts[PASSES * RADIX];
    clear_local(counts, PASSES * RADIX);
    // The first pass starts with the tiles that are read last here, and so are in the cache.
    for (int tile = (n - 1) / TILE - get_group_id(0); tile >= 0; tile -= get_num_groups(0)) {
        Key own[vpt];
        load_tile(own, keys + tile * TILE, n - tile * TILE);
        if (get_local_id(0) < RADIX) table[tile * RADIX + get_local_id(0)] = 0;
#pragma unroll
        for (uint k = 0; k < vpt; ++k) {
#pragma unroll
            for (uint pass = 0; pass < PASSES; ++pass) {
                atomic_inc(counts + pass * RADIX + digit_of(own[k], pass));
            }
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint i = get_local_id(0); i < PASSES * RADIX; i += tpb) atomic_add(totals + i, counts[i]);
}

volatile global uint* column_of(global uint* table, uint pass) {
    return table + pass % 2 * get_num_groups(0) * RADIX + get_local_id(0);
}

// `start` counts for the first tile alone: it is where the digit's keys begin in the target.
void announce(global uint* table, uint pass, uint start, uint count) {
    const uint tile = get_group_id(0);
    column_of(table, pass)[tile * RADIX] = tile == 0 ? UP_TO_TILE + start + count : OF_TILE + count;
    column_of(table, pass + 1)[tile * RADIX] = 0;
}

uint look_back_from(volatile global const uint* column, int tile) {
    uint before = 0;
    for (;;) {
        uint words[window];
#pragma unroll
        for (int i = 0; i < window; ++i) words[i] = column[max(tile - i, 0) * RADIX];
#pragma unroll
        for (int i = 0; i < window; ++i) {
            if (words[i] == 0) break;
            before += words[i] % OF_TILE;
            if (words[i] >= UP_TO_TILE) return before;
            --tile;
        }
    }
}

// Where this tile's keys with this work-item's digit go.
uint run_start(global uint* table, uint pass, uint start, uint count) {
    const uint tile = get_group_id(0);
    if (tile == 0) return start;
    start = look_back_from(column_of(table, pass), tile - 1);
    column_of(table, pass)[tile * RADIX] = UP_TO_TILE + start + count;
    return start;
}

#define NEEDS_START (get_group_id(0) == 0)

#else

// `table` has a row for each digit, with a count for each tile.
kernel GROUP void count_tiles(global uint* restrict table, global const Key* restrict keys, uint n,
                              uint pass) {
    local uint counts[RADIX];
    const uint tile = get_group_id(0);
    const uint item = get_local_id(0);
    Key own[vpt];
    load_tile(own, keys + tile * TILE, n - tile * TILE);
    clear_local(counts, RADIX);
#pragma unroll
    for (uint k = 0; k < vpt; ++k) atomic_inc(counts + digit_of(own[k], pass));
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item < RADIX) table[item * get_num_groups(0) + tile] = counts[item];
}

// A group replaces each count in one row with the sum of those before it.
kernel GROUP void sum_counts(global uint* restrict totals, global uint* restrict table, uint tiles,
                             uint pass) {
    local Exchange exchange;
    global uint* row = table + get_group_id(0) * tiles;
    uint total = 0;
    for (uint first = 0; first < tiles; first += tpb) {
        const uint tile = first + get_local_id(0);
        const Sums sums = sum_group(tile < tiles ? row[tile] : 0, &exchange);
        if (tile < tiles) row[tile] = total + sums.before;
        total += sums.all;
    }
    if (get_local_id(0) == 0) totals[pass * RADIX + get_group_id(0)] = total;
}

void announce(global uint* table, uint pass, uint start, uint count) {}

uint run_start(global uint* table, uint pass, uint start, uint count) {
    return start + table[get_local_id(0) * get_num_groups(0) + get_group_id(0)];
}

#define NEEDS_START true

#endif

// The keys that fill up the last tile are counted too. They come after all others, so they move none.
kernel GROUP void scatter_tiles(global Key* restrict target, global const Key* restrict keys,
                                global uint* table, global const uint* restrict totals, uint n,
                                uint pass) {
    local Key staged[TILE];
    local uint places[WARPS][RADIX];
    local uint masks[WARPS][RADIX];
    local uint moves[RADIX];  // From a place in `staged` to its place in `target`, by digit.
    local Exchange exchange;
    const uint item = get_local_id(0);
    const bool has_digit = item < RADIX;
    const uint left = n - (uint)get_group_id(0) * TILE;

    Key own[vpt];
    load_tile(own, keys + get_group_id(0) * TILE, left);
    prepare_masks(masks[0]);
    clear_local(places[0], WARPS * RADIX);
#pragma unroll
    for (uint k = 0; k < vpt; ++k) atomic_inc(places[own_warp()] + digit_of(own[k], pass));
    uint start = 0;
    if (NEEDS_START) start = sum_group(has_digit ? totals[pass * RADIX + item] : 0, &exchange).before;
    barrier(CLK_LOCAL_MEM_FENCE);

    uint count = 0;
    if (has_digit) {
#pragma unroll
        for (uint warp = 0; warp < WARPS; ++warp) count += places[warp][item];
        announce(table, pass, start, count);
    }
    const uint first = sum_group(count, &exchange).before;
    if (has_digit) {
        uint place = first;
#pragma unroll
        for (uint warp = 0; warp < WARPS; ++warp) {
            const uint of_warp = places[warp][item];
            places[warp][item] = place;
            place += of_warp;
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    // A compiler that knew this for the same `pass` would keep every key's digit in a register.
    pass = from_lane(pass, 0, &exchange);
    stage_keys(staged, own, pass, places[own_warp()], masks[own_warp()]);
    if (has_digit) moves[item] = run_start(table, pass, start, count) - first;
    barrier(CLK_LOCAL_MEM_FENCE);

    if (left >= TILE) {
#pragma unroll
        for (uint k = 0; k < vpt; ++k) store_key(target, staged, moves, k * tpb + item, pass);
    } else {
#pragma unroll 1
        for (uint at = item; at < left; at += tpb) store_key(target, staged, moves, at, pass);
    }
}

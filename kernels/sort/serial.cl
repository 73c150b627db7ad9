// A radix sort on a CPU, for any n from 1 up.
//
// In each pass a work-item counts the digits of one span of the keys, and in a second launch moves
// them. A single span is sorted whole in one launch.
//
//   bits   of a digit
//   store  cached: each key goes straight to its place
//          streaming: each digit gathers a cache line of keys, and writes it past the caches

#include "digits.cl"

// A vector is a cache line of keys.
#if KEY_BYTES == 4
#define vec 16
#else
#define vec 8
#endif

#include "../vectors.cl"

void count_digits(uint* counts, global const Key* keys, uint n, uint pass) {
    for (uint digit = 0; digit < RADIX; ++digit) counts[digit] = 0;
    for (uint i = 0; i < n; ++i) ++counts[digit_of(keys[i], pass)];
}

#ifdef store_streaming

typedef union {
    Vector vector;
    Key lane[vec];
} Line;

// Writes the keys that `line` holds for the places from `first` to below `end`.
void store_part(global Key* target, const Line* line, uint first, uint end) {
    for (uint place = first; place < end; ++place) target[place] = line->lane[place % vec];
}

// `starts` has the place of each digit's first key.
void move_keys(global Key* target, const uint* starts, global const Key* keys, uint n, uint pass) {
    Line lines[RADIX];
    uint places[RADIX];
    for (uint digit = 0; digit < RADIX; ++digit) places[digit] = starts[digit];
    for (uint i = 0; i < n; ++i) {
        const Key key = keys[i];
        const uint digit = digit_of(key, pass);
        const uint place = places[digit]++;
        lines[digit].lane[place % vec] = key;
        if (place % vec < vec - 1) continue;
        if (place - starts[digit] >= vec - 1) {
            store_vector((global dtype*)target + place - (vec - 1), lines[digit].vector);
        } else {
            store_part(target, lines + digit, starts[digit], place + 1);
        }
    }
    for (uint digit = 0; digit < RADIX; ++digit) {
        const uint end = places[digit];
        store_part(target, lines + digit, max(starts[digit], end - end % vec), end);
    }
}

#else

void move_keys(global Key* target, uint* places, global const Key* keys, uint n, uint pass) {
    for (uint i = 0; i < n; ++i) {
        const Key key = keys[i];
        global Key* to = target + places[digit_of(key, pass)]++;
        *to = key;
#if defined(__x86_64__) || defined(__aarch64__)
        // There are more runs than the hardware's prefetcher can follow.
        __builtin_prefetch((const void*)(size_t)(to + vec), 1);
#endif
    }
}

#endif

kernel void count_spans(global uint* restrict table, global const Key* restrict keys, uint n,
                        uint span, uint pass) {
    const uint own = get_global_id(0);
    uint counts[RADIX];
    count_digits(counts, keys + own * span, min(span, n - own * span), pass);
    for (uint digit = 0; digit < RADIX; ++digit) table[own * RADIX + digit] = counts[digit];
}

kernel void scatter_spans(global Key* restrict target, global const Key* restrict keys,
                          global const uint* restrict table, uint n, uint span, uint pass) {
    const uint own = get_global_id(0);
    uint starts[RADIX];
    uint place = 0;
    for (uint digit = 0; digit < RADIX; ++digit) {
        for (uint other = 0; other < get_global_size(0); ++other) {
            if (other == own) starts[digit] = place;
            place += table[other * RADIX + digit];
        }
    }
    move_keys(target, starts, keys + own * span, min(span, n - own * span), pass);
}

kernel void sort_alone(global Key* sorted, global Key* spare, global const Key* keys, uint n) {
    for (uint pass = 0; pass < PASSES; ++pass) {
        global Key* target = (PASSES - pass) % 2 == 1 ? sorted : spare;
        uint starts[RADIX];
        count_digits(starts, keys, n, pass);
        for (uint digit = 0, place = 0; digit < RADIX; ++digit) {
            const uint count = starts[digit];
            starts[digit] = place;
            place += count;
        }
        move_keys(target, starts, keys, n, pass);
        keys = target;
    }
}

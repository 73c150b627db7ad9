// A radix sort on a CPU, for any n from 1 up.
//
// In each pass a work-item counts the digits of one span of the keys, and in a second launch moves
// them. A single span is sorted whole in one launch.
//
//   bits  of a digit

#include "digits.cl"

// How many keys fill a cache line.
#define LINE (64 / (uint)sizeof(Key))

void count_digits(uint* counts, global const Key* keys, uint n, uint pass) {
    for (uint digit = 0; digit < RADIX; ++digit) counts[digit] = 0;
    for (uint i = 0; i < n; ++i) ++counts[digit_of(keys[i], pass)];
}

void move_keys(global Key* target, uint* places, global const Key* keys, uint n,
               uint pass) {
    for (uint i = 0; i < n; ++i) {
        const Key key = keys[i];
        global Key* to = target + places[digit_of(key, pass)]++;
        *to = key;
#if defined(__x86_64__) || defined(__aarch64__)
        // There are more runs than the hardware's prefetcher can follow.
        __builtin_prefetch((const void*)(size_t)(to + LINE), 1);
#endif
    }
}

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
    uint places[RADIX];
    uint place = 0;
    for (uint digit = 0; digit < RADIX; ++digit) {
        for (uint other = 0; other < get_global_size(0); ++other) {
            if (other == own) places[digit] = place;
            place += table[other * RADIX + digit];
        }
    }
    move_keys(target, places, keys + own * span, min(span, n - own * span), pass);
}

kernel void sort_alone(global Key* sorted, global Key* spare, global const Key* keys, uint n) {
    for (uint pass = 0; pass < PASSES; ++pass) {
        global Key* target = (PASSES - pass) % 2 == 1 ? sorted : spare;
        uint places[RADIX];
        count_digits(places, keys, n, pass);
        for (uint digit = 0, place = 0; digit < RADIX; ++digit) {
            const uint count = places[digit];
            places[digit] = place;
            place += count;
        }
        move_keys(target, places, keys, n, pass);
        keys = target;
    }
}

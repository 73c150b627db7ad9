// Sums across a warp of 32 work-items, and across a group of `tpb`, of values of the type `Summand`,
// a macro that the including file defines.
//
// NVIDIA's warps trade registers. Elsewhere the same steps go through local memory, so every
// work-item of the group must make every call.

#define WARP 32
#define WARPS (tpb / WARP)

// The local memory that these functions work in.
typedef struct {
    Summand of_warp[WARPS];
#ifndef __NV_CL_C_VERSION
    Summand of_item[tpb];
#endif
} Exchange;

uint own_lane(void) { return (uint)get_local_id(0) % WARP; }
uint own_warp(void) { return (uint)get_local_id(0) / WARP; }

// A Summand's bits, as one word or two.
#define CAST_NAME(type) as_##type
#define CAST_TO(type) CAST_NAME(type)
#define WORDS_NAME(type) WORDS_OF_##type
#define WORDS_OF(type) WORDS_NAME(type)
#define WORDS_OF_float 1
#define WORDS_OF_int 1
#define WORDS_OF_uint 1
#define WORDS_OF_double 2
#define WORDS_OF_ulong 2
#define WORDS WORDS_OF(Summand)
#if WORDS == 2
uint2 to_words(Summand value) { return as_uint2(value); }
Summand from_words(uint2 words) { return CAST_TO(Summand)(words); }
#else
uint2 to_words(Summand value) { return (uint2)(as_uint(value), 0); }
Summand from_words(uint2 words) { return CAST_TO(Summand)(words.x); }
#endif

#ifdef __NV_CL_C_VERSION

// Orders the warp's uses of local memory.
void sync_warp(void) { __asm__ volatile("bar.warp.sync 0xffffffff;" ::: "memory"); }

uint word_from_lane(uint word, uint from) {
    __asm__ volatile("shfl.sync.idx.b32 %0, %0, %1, 31, 0xffffffff;" : "+r"(word) : "r"(from));
    return word;
}

// The `value` of the lane `from`, modulo 32.
Summand from_lane(Summand value, uint from, local Exchange* exchange) {
    const uint2 words = to_words(value);
    const uint low = word_from_lane(words.x, from);
    return from_words((uint2)(low, WORDS == 2 ? word_from_lane(words.y, from) : 0));
}

#else

void sync_warp(void) { barrier(CLK_LOCAL_MEM_FENCE); }

Summand from_lane(Summand value, uint from, local Exchange* exchange) {
    exchange->of_item[get_local_id(0)] = value;
    sync_warp();
    value = exchange->of_item[own_warp() * WARP + from % WARP];
    sync_warp();
    return value;
}

#endif

typedef struct {
    Summand before;  // The sum over the work-items ahead of this one.
    Summand all;
} Sums;

Sums sum_lanes(Summand value, local Exchange* exchange) {
    const uint lane = own_lane();
#pragma unroll
    for (uint distance = 1; distance < WARP; distance *= 2) {
        const Summand earlier = from_lane(value, lane - distance, exchange);
        if (lane >= distance) value += earlier;
    }
    const Summand previous = from_lane(value, lane - 1, exchange);
    return (Sums){lane == 0 ? 0 : previous, from_lane(value, WARP - 1, exchange)};
}

// Takes one value from each warp: the one that all its lanes pass.
Sums sum_warps(Summand value, local Exchange* exchange) {
    if (own_lane() == 0) exchange->of_warp[own_warp()] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    Sums sums = {0, 0};
#pragma unroll
    for (uint warp = 0; warp < WARPS; ++warp) {
        if (warp == own_warp()) sums.before = sums.all;
        sums.all += exchange->of_warp[warp];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    return sums;
}

Sums sum_group(Summand value, local Exchange* exchange) {
    const Sums in_warp = sum_lanes(value, exchange);
    const Sums of_warps = sum_warps(in_warp.all, exchange);
    return (Sums){of_warps.before + in_warp.before, of_warps.all};
}

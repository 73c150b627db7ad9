// A Key is the bits of a `dtype`, and its rank is an unsigned number in the order of the values.
//
// Floats go from -inf to inf with -0 before 0, and then come the NaNs of either sign. No two Keys
// share a rank, so every bit is kept.

#if defined(dtype_ulong) || defined(dtype_double)
#define KEY_BYTES 8
typedef ulong Key;
#else
#define KEY_BYTES 4
typedef uint Key;
#endif

#define SIGN ((Key)1 << (8 * KEY_BYTES - 1))

#if defined(dtype_float) || defined(dtype_double)

// The bits of a fraction. So many NaNs lie below -inf, and the subtraction wraps them to the top.
#define FRACTION (((Key)1 << (KEY_BYTES == 8 ? 52 : 23)) - 1)

Key rank_of(Key key) { return (key >= SIGN ? ~key : key + SIGN) - FRACTION; }

Key key_of(Key rank) {
    rank += FRACTION;
    return rank >= SIGN ? rank - SIGN : ~rank;
}

#elif defined(dtype_int)

Key rank_of(Key key) { return key ^ SIGN; }
Key key_of(Key rank) { return rank ^ SIGN; }

#else

Key rank_of(Key key) { return key; }
Key key_of(Key rank) { return rank; }

#endif

#define LAST_RANK (~(Key)0)

// The digits of a radix sort, which takes `bits` of a key in each pass, the lowest first.

typedef dtype Key;

#define RADIX (1 << bits)
#define PASSES ((8 * (uint)sizeof(Key) + bits - 1) / bits)

uint digit_of(Key key, uint pass) { return (uint)(key >> pass * bits) % RADIX; }

// The digits of a radix sort, which takes `bits` of a key's rank in each pass, the lowest first.

#include "keys.cl"

#define RADIX (1 << bits)
#define PASSES ((8 * (uint)sizeof(Key) + bits - 1) / bits)

uint digit_of(Key key, uint pass) { return (uint)(rank_of(key) >> pass * bits) % RADIX; }

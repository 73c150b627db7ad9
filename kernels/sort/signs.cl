// Makes about half of the generated keys negative. Floats also get a few infinities and NaNs.

#include "keys.cl"

kernel void mix_signs(global Key* keys) {
    const uint i = get_global_id(0);
    Key key = keys[i];
#ifdef FRACTION
    if (i % 997 == 5) key |= SIGN - 1 - FRACTION;
    if (i % 997 == 6) key = SIGN - 1 - FRACTION;
#endif
    keys[i] = key ^ (i * 0x9E3779B9U >> 31) * SIGN;
}

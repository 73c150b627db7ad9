#define BLEND(a, b) (weight * (a) + (1 - weight) * (b))

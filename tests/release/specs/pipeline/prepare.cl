#include "blend.h"

kernel void number(global index* order) { order[get_global_id(0)] = get_global_id(0); }

// The words of OpenCL C that tuner/trial/compare.cl uses, in CUDA.

typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned uint;
typedef unsigned long ulong;
typedef ushort half;

template <class To, class From>
To same_bits_as(From from) {
    To to;
    memcpy(&to, &from, sizeof to);
    return to;
}

// A plain `char` has no sign on Arm.
template <class Lane>
struct OpenClLane {
    typedef Lane type;
};
template <>
struct OpenClLane<char> {
    typedef signed char type;
};

template <class Whole>
ulong abs_diff(Whole a, Whole b) {
    return a > b ? ulong(a) - ulong(b) : ulong(b) - ulong(a);
}

#ifdef __CUDACC_RTC__
inline float vload_half(int, const half* bits) {
    float number;
    asm("cvt.f32.f16 %0, %1;" : "=f"(number) : "h"(*bits));
    return number;
}
#endif

#define AS(lane_type, value) same_bits_as<OpenClLane<lane_type>::type>(value)
#define kernel extern "C" __global__
#define GLOBAL
#define get_global_id(dimension) (blockIdx.x * blockDim.x + threadIdx.x)
#define get_global_size(dimension) (gridDim.x * blockDim.x)
#define atomic_add atomicAdd
#define atomic_max atomicMax

// `Vector`: `vec` values of `dtype`, with its loads and stores.
//
//   dtype  the type of a lane
//   vec    lanes: 1, 2, 4, 8 or 16
//   store  cached, or streaming: past the caches, which spares an x86 CPU reading what it overwrites

#ifdef dtype_double
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#define JOIN_WORDS(a, b) a##b
#define JOIN(a, b) JOIN_WORDS(a, b)

#if vec == 1
#define VECTOR_OF(type) type
#else
#define VECTOR_OF(type) JOIN(type, vec)
#endif

typedef VECTOR_OF(dtype) Vector;

// A GPU makes one wide load only of a vector that it knows to be aligned. On a CPU a buffer may be
// the caller's own array, aligned no better than its values.
#if defined(__x86_64__) || defined(__aarch64__)
#define ANY_ALIGNMENT
typedef Vector __attribute__((aligned(sizeof(dtype)))) StoredVector;
#else
typedef Vector StoredVector;
#endif

typedef union {
    Vector vector;
    dtype lane[vec];
} Lanes;

// `from` is a multiple of `vec` values into its buffer.
Vector load_vector(global const dtype* from) { return *(global const StoredVector*)from; }

Vector load_unaligned(global const dtype* from) {
#if vec == 1 || defined(ANY_ALIGNMENT)
    return load_vector(from);
#else
    return JOIN(vload, vec)(0, from);
#endif
}

void store_vector(global dtype* to, Vector value) {
#if defined(store_streaming) && defined(__x86_64__)
    if ((size_t)to % sizeof(Vector) == 0) {
        __builtin_nontemporal_store(value, (global Vector*)to);
        return;
    }
#endif
    *(global StoredVector*)to = value;
}

// y = alpha * weight * x, where element i has the weight weights[i % 4]. It needs no barrier, so
// the fake driver can run it too.

namespace demo {

__constant__ float weights[8];

enum { sound, wrong, unbuildable, overrunning };

template <typename T, int vpt, int fault>
__global__ void __launch_bounds__(128) scale(T* __restrict__ y, const T* x, T alpha, int n) {
    static_assert(fault != unbuildable, "this one does not build");
    const int first = (blockIdx.x * blockDim.x + threadIdx.x) * vpt;
    for (int i = first; i < first + vpt && i < n; ++i) {
        y[i] = alpha * weights[i % 4] * x[i] + (fault == wrong && i == n - 2);
    }
    if (fault == overrunning && first == 0) y[n + 3] = 1;
}

struct Span {
    char tag;
    double from;
    int length;
};

__global__ void lengths(int* sum, const Span* spans, Span first, int n) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) atomicAdd(sum, spans[i].length % 100 + first.length);
}

}  // namespace demo

namespace ns {

__constant__ float table[16];

template <class Item, int count>
__global__ void axpy(Item* y, const Item* x, Item alpha, unsigned n) {
    for (int k = 0; k < count; ++k) {
        const size_t i = (size_t{blockIdx.x} * count + k) * blockDim.x + threadIdx.x;
        if (i < n) y[i] += alpha * x[i] * table[i % 16];
    }
}

}  // namespace ns

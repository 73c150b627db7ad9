#include <cublas_v2.h>
#include <cusparse.h>

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>

#include "tests/bench/peers/cuda.hpp"

namespace ktune {
namespace {

/// Success is 0 in the runtime and in every library.
template <class Status>
void require(Status status) {
    if (status != Status{}) throw Error("a CUDA call failed with status " + std::to_string(status));
}

std::shared_ptr<void> allocate(std::size_t size_bytes) {
    void* memory = nullptr;
    require(cudaMalloc(&memory, size_bytes));
    return {memory, cudaFree};
}

/// Owns what `create` makes through its first parameter.
template <class Object, class Status, class... Parameters, class Destroy, class... Arguments>
std::shared_ptr<Object> own(Status (*create)(Object**, Parameters...), Destroy destroy,
                            Arguments... arguments) {
    Object* object = nullptr;
    require(create(&object, arguments...));
    return {object, destroy};
}

class CudaMemory : public Memory {
public:
    explicit CudaMemory(const Workload& workload) : workload_(workload) {
        for (const auto& buffer : workload.plan.buffers) {
            buffers_.push_back(allocate(buffer.role == Role::scratch ? 1 : buffer.size_bytes()));
        }
    }

    void write(std::size_t place, std::span<const std::byte> content) override {
        require(
            cudaMemcpy(buffers_[place].get(), content.data(), content.size(), cudaMemcpyDefault));
    }
    void read(std::size_t place, std::span<std::byte> content) override {
        require(
            cudaMemcpy(content.data(), buffers_[place].get(), content.size(), cudaMemcpyDefault));
    }
    void finish() override {
        require(cudaGetLastError());
        require(cudaDeviceSynchronize());
    }

    template <class Item>
    Item* buffer(const std::string& name) const {
        return static_cast<Item*>(buffers_[workload_.place(name)].get());
    }

private:
    const Workload& workload_;
    std::vector<std::shared_ptr<void>> buffers_;
};

template <class Item>
struct alignas(16) Packet {
    static constexpr std::size_t size = 16 / sizeof(Item);
    Item lane[size];
};

template <class Item, class Function, class... Packets>
__device__ Packet<Item> map_lanes(Function function, Packets... packets) {
    Packet<Item> result;
    for (std::size_t k = 0; k < result.size; ++k) result.lane[k] = function(packets.lane[k]...);
    return result;
}

template <class Item, class Function, class... Inputs>
__global__ void map_packets(Function function, std::size_t n, Item* out, Inputs*... in) {
    const std::size_t packet = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
    if ((packet + 1) * Packet<Item>::size <= n) {
        reinterpret_cast<Packet<Item>*>(out)[packet] =
            map_lanes<Item>(function, reinterpret_cast<const Packet<Item>*>(in)[packet]...);
    } else {
        for (auto i = packet * Packet<Item>::size; i < n; ++i) out[i] = function(in[i]...);
    }
}

template <class Item>
constexpr cudaDataType data_type = std::is_same_v<Item, float> ? CUDA_R_32F : CUDA_R_64F;

template <class Item, int value>
constexpr Item constant = value;

template <class Item>
class Peers {
public:
    Peers(const Workload& workload, CudaMemory& memory) : workload_(workload), memory_(memory) {}

    std::vector<Contender> sort() const {
        return {
            cub([keys = at("keys"), sorted = at("sorted"), n = size()](void* temp, auto& bytes) {
                return cub::DeviceRadixSort::SortKeys(temp, bytes, keys, sorted, n);
            })};
    }

    std::vector<Contender> sums() const {
        auto* const x = at("x");
        const int n = size();
        if (workload_.kernel == "scan") {
            const bool inclusive = workload_.choice("mode") == "inclusive";
            return {cub([=, y = at("y")](void* temp, auto& bytes) {
                return inclusive ? cub::DeviceScan::InclusiveSum(temp, bytes, x, y, n)
                                 : cub::DeviceScan::ExclusiveSum(temp, bytes, x, y, n);
            })};
        }
        return {
            cub([=, op = workload_.choice("op"), result = at("result")](void* temp, auto& bytes) {
                return op == "sum"   ? cub::DeviceReduce::Sum(temp, bytes, x, result, n)
                       : op == "min" ? cub::DeviceReduce::Min(temp, bytes, x, result, n)
                                     : cub::DeviceReduce::Max(temp, bytes, x, result, n);
            })};
    }

    std::vector<Contender> floating() const {
        using T = Item;
        const auto& kernel = workload_.kernel;
        if (kernel == "reduce" || kernel == "scan") return sums();
        if (kernel == "dot") return {dot()};
        if (kernel == "gemm" && std::is_same_v<T, float>) {
            return {gemm("cuBLAS", CUBLAS_COMPUTE_32F)};
        }
        if (kernel == "gemm") {
            return {gemm("cuBLAS", CUBLAS_COMPUTE_64F),
                    gemm("cuBLAS pedantic", CUBLAS_COMPUTE_64F_PEDANTIC)};
        }
        if (kernel == "spmv_csr") return {spmv()};
        if (kernel == "copy") return {map([] __device__(T x) { return x; }, "y", "x")};
        if (kernel == "add") return {map([] __device__(T a, T b) { return a + b; }, "c", "a", "b")};
        if (kernel == "pow") {
            return {map([] __device__(T a, T b) { return pow(a, b); }, "c", "a", "b")};
        }
        if (kernel == "axpy") {
            const T alpha = workload_.scalar("alpha").number();
            return {axpy(alpha),
                    map([alpha] __device__(T x, T y) { return alpha * x + y; }, "y", "x", "y")};
        }
        if (kernel == "triad") {
            return {map([] __device__(T a, T b, T c, T d) { return a + (b + c * d); }, "a", "a",
                        "b", "c", "d")};
        }
        if (kernel == "muldiv") {
            return {map([] __device__(T a, T b, T c, T d) { return a * b + c / d; }, "out", "a",
                        "b", "c", "d")};
        }
        return {};
    }

private:
    Item* at(const std::string& buffer) const { return memory_.buffer<Item>(buffer); }
    int size(const std::string& name = "n") const { return workload_.size(name); }

    template <class Algorithm>
    Contender cub(Algorithm algorithm) const {
        std::size_t bytes = 0;
        require(algorithm(nullptr, bytes));
        return {"CUB", &memory_,
                [=, temp = allocate(bytes)]() mutable { require(algorithm(temp.get(), bytes)); }};
    }

    template <class Function, class... Names>
    Contender map(Function function, Names... buffers) const {
        const std::size_t n = size();
        const unsigned blocks = (n - 1) / (256 * Packet<Item>::size) + 1;
        const auto launch = [=](auto*... pointers) {
            map_packets<<<blocks, 256>>>(function, n, pointers...);
        };
        return {"CUDA kernel", &memory_, std::bind_front(launch, at(buffers)...)};
    }

    Contender axpy(Item alpha) const {
        constexpr auto type = data_type<Item>;
        const auto blas = own(cublasCreate, cublasDestroy);
        return {
            "cuBLAS", &memory_, [=, n = size(), x = at("x"), y = at("y")] {
                require(cublasAxpyEx(blas.get(), n, &alpha, type, x, type, 1, y, type, 1, type));
            }};
    }

    Contender dot() const {
        constexpr auto type = data_type<Item>;
        const auto blas = own(cublasCreate, cublasDestroy);
        require(cublasSetPointerMode(blas.get(), CUBLAS_POINTER_MODE_DEVICE));
        return {"cuBLAS", &memory_,
                [=, n = size(), x = at("x"), y = at("y"), result = at("result")] {
                    require(cublasDotEx(blas.get(), n, x, type, 1, y, type, 1, result, type, type));
                }};
    }

    // Floats use no tensor cores, but doubles do in both modes. Row-major a b is column-major b a.
    Contender gemm(const char* name, cublasComputeType_t compute) const {
        constexpr auto type = data_type<Item>;
        const auto blas = own(cublasCreate, cublasDestroy);
        return {
            name, &memory_,
            [=, m = size("m"), n = size(), k = size("k"), a = at("a"), b = at("b"), c = at("c")] {
                require(cublasGemmEx(blas.get(), CUBLAS_OP_N, CUBLAS_OP_N, n, m, k,
                                     &constant<Item, 1>, b, type, n, a, type, k, &constant<Item, 0>,
                                     c, type, n, compute, CUBLAS_GEMM_DEFAULT));
            }};
    }

    Contender spmv() const {
        constexpr auto type = data_type<Item>;
        // Preprocessing reads the matrix.
        for (const auto* name : {"row_offsets", "columns"}) {
            memory_.write(workload_.place(name), workload_.inputs[workload_.place(name)]);
        }
        const auto sparse = own(cusparseCreate, cusparseDestroy);
        const auto matrix =
            own(cusparseCreateCsr, cusparseDestroySpMat, size("rows"), size("cols"), size("nnz"),
                at("row_offsets"), at("columns"), at("values"), CUSPARSE_INDEX_32I,
                CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, type);
        const auto x = own(cusparseCreateDnVec, cusparseDestroyDnVec, size("cols"), at("x"), type);
        const auto y = own(cusparseCreateDnVec, cusparseDestroyDnVec, size("rows"), at("y"), type);
        const auto call = [=](auto routine, auto* last) {
            require(routine(sparse.get(), CUSPARSE_OPERATION_NON_TRANSPOSE, &constant<Item, 1>,
                            matrix.get(), x.get(), &constant<Item, 1>, y.get(), type,
                            CUSPARSE_SPMV_ALG_DEFAULT, last));
        };
        std::size_t bytes = 0;
        call(cusparseSpMV_bufferSize, &bytes);
        const auto temp = allocate(bytes);
        call(cusparseSpMV_preprocess, temp.get());
        return {"cuSPARSE", &memory_, [=] { call(cusparseSpMV, temp.get()); }};
    }

    const Workload& workload_;
    CudaMemory& memory_;
};

bool select_device(const std::string& name) {
    int count = 0;
    if (cudaGetDeviceCount(&count) != cudaSuccess) return false;
    for (int device = 0; device < count; ++device) {
        cudaDeviceProp properties{};
        require(cudaGetDeviceProperties(&properties, device));
        if (properties.name == name) return cudaSetDevice(device) == cudaSuccess;
    }
    return false;
}

}  // namespace

std::vector<Contender> cuda_contenders(const Workload& workload, const std::string& device_name) {
    if (!select_device(device_name)) return {};
    const auto memory = std::make_shared<CudaMemory>(workload);
    const auto dtype = workload.choice("dtype");
    auto contenders = dtype == "uint"    ? Peers<std::uint32_t>(workload, *memory).sort()
                      : dtype == "ulong" ? Peers<std::uint64_t>(workload, *memory).sort()
                      : dtype == "int"   ? Peers<int>(workload, *memory).sums()
                      : dtype == "float" ? Peers<float>(workload, *memory).floating()
                                         : Peers<double>(workload, *memory).floating();
    // The contenders own their memory.
    for (auto& contender : contenders) {
        contender.enqueue = [memory, enqueue = contender.enqueue] { enqueue(); };
    }
    return contenders;
}

}  // namespace ktune

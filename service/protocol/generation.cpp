#include "service/protocol/generation.hpp"

#include <sys/shm.h>

namespace ktune {

AttachedGeneration attach_generation(int segment, int flags) {
    shmid_ds status{};
    if (shmctl(segment, IPC_STAT, &status) != 0 || status.shm_segsz != sizeof(SharedGeneration)) {
        return {nullptr, shmdt};
    }
    void* address = shmat(segment, nullptr, flags);
    const bool failed = reinterpret_cast<std::intptr_t>(address) == -1;
    return {failed ? nullptr : static_cast<SharedGeneration*>(address), shmdt};
}

}  // namespace ktune

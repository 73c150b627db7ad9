#include "clients/c/generation.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "tuner/base/descriptor.hpp"

namespace ktune {

constexpr off_t counter_bytes = sizeof(std::uint64_t);

Generation::~Generation() {
    for (void* mapping : mappings_) munmap(mapping, counter_bytes);
}

void Generation::follow_file() {
    const Descriptor file(open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    struct stat status {};
    if (!file || fstat(file.get(), &status) != 0) return;
    if (status.st_size < counter_bytes || (mapped() && status.st_ino == inode_)) return;
    void* mapping = mmap(nullptr, counter_bytes, PROT_READ, MAP_SHARED, file.get(), 0);
    if (mapping == MAP_FAILED) return;
    mappings_.push_back(mapping);
    inode_ = status.st_ino;
    // The new counter may be lower than the old, and the sum must not come round again.
    noticed_ = read() + 1;
    counter_ = static_cast<const std::uint64_t*>(mapping);
}

}  // namespace ktune

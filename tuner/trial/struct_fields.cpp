#include "tuner/trial/struct_fields.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <utility>

namespace ktune {
namespace {

/// Sorts the first structs, as many as the Check counts. Unwritten ones go last.
void sort_structs(const Check& check, std::span<std::byte> elements) {
    const auto& element = check.field->element;
    const auto stride = element.size_bytes();
    const auto size =
        std::min(check.count / check.field->offsets_bytes.size(), elements.size() / stride);
    std::vector<LanePlace> keys;
    for (const auto& column : check.sort_by) {
        for (const auto offset : column.offsets_bytes) {
            for (const auto& lane : lanes_of(column.type))
                keys.push_back({lane.type, offset + lane.offset_bytes});
        }
    }
    const std::vector before(elements.begin(), elements.end());
    const auto bits = [&](std::size_t index, const LanePlace& key) {
        return lane_at(&before[index * stride + key.offset_bytes], key.type.lane_bytes);
    };
    const auto holds = [&](std::size_t index, Poison poison) {
        return std::ranges::all_of(keys, [&](const LanePlace& key) {
            return bits(index, key) == poison_bits(poison, key.type.lane_bytes);
        });
    };
    std::vector<std::size_t> order(size);
    std::iota(order.begin(), order.end(), 0);
    const auto written_end = std::partition(order.begin(), order.end(), [&](std::size_t index) {
        return !holds(index, Poison::first) && !holds(index, Poison::second);
    });
    std::sort(order.begin(), written_end, [&](std::size_t a, std::size_t b) {
        for (const auto& key : keys) {
            if (bits(a, key) != bits(b, key))
                return order_key(key.type, bits(a, key)) < order_key(key.type, bits(b, key));
        }
        return false;
    });
    for (std::size_t i = 0; i < size; ++i)
        std::memcpy(&elements[i * stride], &before[order[i] * stride], stride);
}

/// One field of the structs in `whole`, side by side.
class FieldMemory final : public DeviceMemory {
public:
    FieldMemory(DeviceMemory& whole, Check check)
        : whole_(&whole),
          check_(std::move(check)),
          stride_bytes_(check_.field->element.size_bytes()),
          share_bytes_(check_.field->offsets_bytes.size() * check_.field->type.size_bytes()) {}

    void fill(std::size_t size_bytes, std::uint64_t lane, std::size_t lane_bytes) override {
        std::vector<std::byte> values(size_bytes);
        repeat_bytes(values, std::as_bytes(std::span(&lane, 1)).first(lane_bytes));
        write(0, values);
    }

    void copy_from(const DeviceMemory& source, std::size_t size_bytes) override {
        write(0, source.map(size_bytes).bytes());
    }

    void write(std::size_t offset_bytes, std::span<const std::byte> content) override {
        auto elements = read_elements(0, offset_bytes + content.size());
        auto values = gather(*check_.field, elements);
        std::ranges::copy(content, values.data() + offset_bytes);
        scatter(*check_.field, values, elements);
        whole_->write(0, elements);
    }

    void read(std::size_t offset_bytes, std::span<std::byte> content) const override {
        const bool sorts = !check_.sort_by.empty();
        const auto first = sorts ? 0 : offset_bytes / share_bytes_;
        const auto sorted_bytes = sorts ? check_.count * check_.field->type.size_bytes() : 0;
        const auto values = field_values(
            check_, read_elements(first, std::max(offset_bytes + content.size(), sorted_bytes)));
        std::copy_n(values.data() + (offset_bytes - first * share_bytes_), content.size(),
                    content.begin());
    }

    [[nodiscard]] HostBytes map(std::size_t size_bytes) const override {
        const auto values = std::make_shared<std::vector<std::byte>>(size_bytes);
        read(0, *values);
        return {*values, [values](std::byte* /*start*/) {}};
    }

    [[nodiscard]] std::unique_ptr<DeviceMemory> part(std::size_t /*offset_bytes*/,
                                                     std::size_t /*size_bytes*/) override {
        throw Error("a field has no parts");
    }

private:
    /// The structs from `first` to the one that holds the field's bytes up to `end_bytes`.
    [[nodiscard]] std::vector<std::byte> read_elements(std::size_t first,
                                                       std::size_t end_bytes) const {
        const auto end = (end_bytes + share_bytes_ - 1) / share_bytes_;
        std::vector<std::byte> elements((end - first) * stride_bytes_);
        whole_->read(first * stride_bytes_, elements);
        return elements;
    }

    DeviceMemory* whole_;
    Check check_;
    std::size_t stride_bytes_;
    std::size_t share_bytes_;  ///< What the field has of each struct.
};

}  // namespace

Buffer checked_buffer(const Buffer& whole, const Check& check) {
    if (!check.field) return whole;
    const auto& field = *check.field;
    const std::int64_t size =
        whole.size_bytes() / field.element.size_bytes() * field.offsets_bytes.size();
    return {whole.name + "." + field.path, whole.role, field.type, size, whole.clear};
}

std::vector<Check> whole_checks(std::span<const Check> checks, std::span<const Buffer> buffers) {
    std::vector<Check> wholes;
    for (const auto& check : checks) {
        if (!check.field) {
            wholes.push_back(check);
            continue;
        }
        if (wholes.empty() || wholes.back().buffer != check.buffer)
            wholes.push_back({.buffer = check.buffer});
        const auto structs = check.count / check.field->offsets_bytes.size();
        const std::int64_t count =
            structs * check.field->element.size_bytes() / buffers[check.buffer].type.size_bytes();
        wholes.back().count = std::max(wholes.back().count, count);
    }
    return wholes;
}

std::vector<std::byte> field_values(const Check& check, std::span<const std::byte> elements) {
    if (check.sort_by.empty()) return gather(*check.field, elements);
    std::vector sorted(elements.begin(), elements.end());
    sort_structs(check, sorted);
    return gather(*check.field, sorted);
}

std::shared_ptr<DeviceMemory> checked_memory(DeviceMemory& memory, const Check& check) {
    if (check.field) return std::make_shared<FieldMemory>(memory, check);
    return {std::shared_ptr<void>(), &memory};
}

bool is_field_memory(const DeviceMemory& memory) {
    return dynamic_cast<const FieldMemory*>(&memory) != nullptr;
}

void repeat_bytes(std::span<std::byte> content, std::span<const std::byte> pattern) {
    if (content.empty()) return;
    std::ranges::copy(pattern, content.begin());
    for (auto done = pattern.size(); done < content.size(); done *= 2)
        std::memcpy(&content[done], content.data(), std::min(done, content.size() - done));
}

std::vector<std::byte> poisoned_element(const Type& type, Poison poison) {
    std::vector<std::byte> element(type.size_bytes());
    for (const auto& column : columns_of(type)) {
        const auto bits = poison_bits(poison, column.type.lane_bytes);
        for (const auto offset : column.offsets_bytes) {
            repeat_bytes(std::span(element).subspan(offset, column.type.size_bytes()),
                         std::as_bytes(std::span(&bits, 1)).first(column.type.lane_bytes));
        }
    }
    return element;
}

void require_layouts(Backend& backend, std::span<const LayoutProbe> probes,
                     const StageListener& entered) {
    for (const auto& probe : probes) {
        for (const auto& plan : probe.plans) {
            entered(Stage::building);
            std::unique_ptr<Runnable> runnable;
            try {
                runnable = backend.load(plan);
            } catch (const BuildError&) {
                // If the fault is the source's own, its Trial will show the log.
                continue;
            }
            std::vector<std::uint32_t> found(plan.buffers[0].size);
            const auto memory = backend.allocate(plan.buffers[0].size_bytes(), "a struct's layout");
            runnable->bind(0, *memory);
            entered(Stage::warming);
            runnable->enqueue();
            memory->read(0, std::as_writable_bytes(std::span(found)));
            require_layout(probe, found);
            break;
        }
        entered(Stage::preparing);
    }
}

}  // namespace ktune

#pragma once

#include "service/answers/request_fields.hpp"
#include "tuner/spec/spec.hpp"

namespace ktune {

/// What `ktune plan --json` prints, made in this process, for the `problem`, `device`, `config` and
/// `cubin` of `params`.
[[nodiscard]] Json local_plan(const Spec& spec, const service::RequestFields& params);

}  // namespace ktune

#pragma once

#include <memory>

#include "service/answers/read_target.hpp"
#include "service/answers/request_fields.hpp"
#include "service/jobs/reply.hpp"
#include "service/methods/fields.hpp"
#include "service/methods/service.hpp"

/// The methods of docs/protocol.md. Each sends one result, now or later, or throws.
namespace ktune::service {

struct Call {
    Service& service;
    const std::shared_ptr<Peer>& peer;
    RequestFields params;
    const Reply& reply;
    /// For a method that has changed nothing so far. When it throws, the call starts again in a
    /// thread that has more time.
    const Checkpoint& checkpoint;
};

// lookups.cpp
void hello_method(const Call& call);
void get_method(const Call& call);
void plan_method(const Call& call);
void devices_method(const Call& call);
void status_method(const Call& call);
void stop_method(const Call& call);

// results.cpp
void list_method(const Call& call);
void show_method(const Call& call);
void pin_method(const Call& call);
void forget_method(const Call& call);

// specs.cpp
void kernels_method(const Call& call);
void register_method(const Call& call);
void upload_method(const Call& call);
void source_method(const Call& call);

// jobs.cpp
void tune_method(const Call& call);
void retune_method(const Call& call);
void jobs_method(const Call& call);
void watch_method(const Call& call);
void cancel_method(const Call& call);
void pause_method(const Call& call);
void resume_method(const Call& call);

// sharing.cpp
void export_method(const Call& call);
void bundle_method(const Call& call);
void import_method(const Call& call);

// upkeep.cpp
void prune_method(const Call& call);
void examine_method(const Call& call);

// studies.cpp
void study_open_method(const Call& call);
void study_ask_method(const Call& call);
void study_tell_method(const Call& call);
void study_close_method(const Call& call);

}  // namespace ktune::service

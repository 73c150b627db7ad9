#pragma once

#include <cstdint>
#include <nlohmann/json.hpp>
#include <string>

#include "tuner/plan/json.hpp"

/// What `ktune-worker CACHE_FOLDER` reads and writes. It keeps the drivers' caches below that
/// folder and built programs in its `programs`. It reads one JSON request a line from stdin until
/// that ends, and answers each with one line on stdout: `{"result": ..}`, or `{"error": {"message",
/// "kind", "input": bool}}` for an InputError or an Error. What kernels and drivers print goes to
/// stderr. It has no time limits of its own: its parent kills it.
///
/// Ahead of the answer, `{"stage": NAME}` tells each change of what the worker is doing, which
/// selects the time limit and splits the time spent:
///   building   compiling programs or loading them
///   warming    the first run of a Config in this process, in which a driver may still compile
///   running    later runs; sent again at least every 0.1 s of them, so the limit is of one run
///   checking   restoring and comparing buffers
///   preparing  inputs and expected values
///
/// A request is an object with a `method` and these fields.
///   devices  opencl_only -> [Device..], OpenCL's and then CUDA's
///   cuda     -> [{level, text, fix}..], for `ktune doctor`
///   compile  device, plan -> [{cubin, lowered}..], for each program of a CUDA Plan
///   load     device, twin -> 0 to 1, or null where the driver does not tell
///   inspect  device, twin, source, numbers: [C expression..] -> {log} if it does not build, else
///            {numbers: [value..], kernels: {NAME: {required_local: [x, y, z], arguments: [{name,
///            type, space, has_access, read_only, write_only}..]}}}. For `ktune init`.
///            CUDA gives the numbers alone, each from 0.
///   open     device, twin, builder -> null. Makes the context, which a builder for CUDA does
///            without. It comes once, ahead of the methods below.
///   build    programs: [Program..] -> null. Puts them in the cache, where a failure is
///            left for the Trial to find. A process that only builds holds no buffers.
///   prepare  files, problem, inputs, default -> Prepared. Makes the buffers, inputs and expected
///            values, after releasing those of the last `prepare`. `default` is the default Config.
///            It and `run` may have `python` and `script_limit_s`, for the Spec's host script.
///            With `hold_default`, it stops where the default Config would run as the judge.
///   judge    -> Prepared. Goes on from there.
///   release  cache_bytes -> null. Frees the buffers and the programs, and trims the cache.
///   trial    config, best_us (0: none yet) -> Outcome. Builds, checks and times.
///   check    config -> Outcome. Builds and checks.
///   time     config -> Outcome. One short sample, for a race or to notice a disturbance: a median
///            over a few milliseconds or one run. It does not check, and the last dozen Configs
///            that it timed stay built.
///   shares   config -> [LaunchShare..], empty for a Plan of one launch
///   measure  config -> Outcome with `error` (the largest, relative to the largest expected value)
///            and `plain_time_us` (a built-in's plain loop on the host)
///   run      files, problem, inputs, config, out: FOLDER or null -> Outcome with `files`, the
///            path of each output by its buffer. For `ktune run`.
namespace ktune::worker {

struct Prepared {
    std::string checked_against;
    bool fixed_data = false;  ///< Some buffer comes from a file, so no other size can be tried.
    /// Which wrong result would pass the check, and how to mend that; or empty.
    std::string blind_spot;
    bool host_clock = false;      ///< The device has no working timer.
    bool awaits_default = false;  ///< `judge` must follow.
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Prepared, checked_against, fixed_data, blind_spot,
                                                host_clock, awaits_default)

/// A Config that fails is an Outcome, not an error.
struct Outcome {
    std::string status = "ok";
    double time_us = 0;
    std::int64_t repeats = 0;
    std::string evidence;
    /// For output that differs from the default Config's: a coarse digest of it, equal for Configs
    /// that agree with each other. Else empty.
    std::string output_digest;
    /// The Config may have damaged this process or its context, as a stray write or a failed launch
    /// can, so the next one needs a fresh worker.
    bool tainted = false;
    /// For output that is off by no more than rounding: the keys that would pass it, and a number
    /// that is larger for a wider tolerance.
    std::string rounding_keys;
    double rounding_width = 0;
    Resources resources;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Outcome, status, time_us, repeats, evidence,
                                                output_digest, tainted, rounding_keys,
                                                rounding_width, resources)

}  // namespace ktune::worker

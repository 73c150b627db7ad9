#pragma once

#include <nlohmann/json_fwd.hpp>

#include "tuner/plan/data_file.hpp"
#include "tuner/plan/device.hpp"
#include "tuner/plan/plan.hpp"
#include "tuner/plan/trial.hpp"

/// The JSON forms of the tuner's plain data, as the protocol, the worker's pipe and the database
/// hold them. Readers ignore unknown fields.
namespace ktune {

using Json = nlohmann::json;

void to_json(Json& json, const Value& value);
void from_json(const Json& json, Value& value);

void to_json(Json& json, const Trial& trial);
void from_json(const Json& json, Trial& trial);

void to_json(Json& json, const SizeRange& range);
void from_json(const Json& json, SizeRange& range);

void to_json(Json& json, const LaunchShare& launch);
void from_json(const Json& json, LaunchShare& launch);

void to_json(Json& json, const Race& race);
void from_json(const Json& json, Race& race);

void to_json(Json& json, const DeviceIdentity& identity);
void from_json(const Json& json, DeviceIdentity& identity);

/// The identity's fields and the limits, in one object.
void to_json(Json& json, const Device& device);
void from_json(const Json& json, Device& device);

/// With the local paths of data files, so for a worker and never for the socket.
void to_json(Json& json, const DataFile& file);
void from_json(const Json& json, DataFile& file);

/// Versioned, as docs/protocol.md describes it. The reader throws InputError for another version.
void to_json(Json& json, const Program& program);
void from_json(const Json& json, Program& program);

void to_json(Json& json, const Plan& plan);
void from_json(const Json& json, Plan& plan);

}  // namespace ktune

ktune_room(ktune_base ktune_json fmt::fmt PkgConfig::xxhash ${b64_library})

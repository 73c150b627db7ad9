ktune_room(ktune_base ktune_json fmt::fmt PkgConfig::xxhash Threads::Threads ${b64_library})

ktune_room(ktune_base fmt::fmt PkgConfig::xxhash)

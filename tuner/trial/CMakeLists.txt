ktune_room(ktune_trial ktune_spec PkgConfig::xxhash)

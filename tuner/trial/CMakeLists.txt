ktune_room(ktune_trial ktune_spec PkgConfig::xxhash ${CMAKE_DL_LIBS})
ktune_add_folders(ktune_trial script)
ktune_embed(ktune_trial script_texts script/runner.py)
ktune_embed(ktune_trial comparer_texts compare.cl)

ktune_room(ktune_server ktune_methods PkgConfig::systemd)
ktune_program(ktuned ktune_server Boost::program_options)
add_dependencies(ktuned ktune-worker)

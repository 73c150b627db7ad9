ktune_room(ktune_cli ktune_protocol ktune_spec Boost::program_options Threads::Threads)
file(GLOB commands CONFIGURE_DEPENDS commands/*.cpp)
target_sources(ktune_cli PRIVATE ${commands})

ktune_program(ktune ktune_cli)

# The tests reach the insides through the objects; everyone else links the shared library.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(ktune_client_objects OBJECT ${sources})
target_link_libraries(ktune_client_objects PUBLIC ktune_protocol Threads::Threads ${CMAKE_DL_LIBS})
# A build that has only nlohmann-json has no rule, and serves exact matches alone without a daemon.
target_link_libraries(ktune_client_objects PUBLIC $<TARGET_NAME_IF_EXISTS:ktune_answers>)
ktune_configure(ktune_client_objects)

ktune_library(ktune_client ktune ktune)
target_link_libraries(ktune_client PRIVATE ktune_client_objects)

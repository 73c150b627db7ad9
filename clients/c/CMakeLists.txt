add_subdirectory(rule)

# The tests reach the insides through the objects; everyone else links the shared library.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(ktune_client_objects OBJECT ${sources})
target_link_libraries(ktune_client_objects PUBLIC ktune_client_rule Threads::Threads ${CMAKE_DL_LIBS})
ktune_configure(ktune_client_objects)

ktune_library(ktune_client ktune ktune)
target_link_libraries(ktune_client PRIVATE ktune_client_objects)

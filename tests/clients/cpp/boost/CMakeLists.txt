# Boost.Compute's offline cache, which the bridge must leave alone, needs Boost.Filesystem.
find_package(Boost CONFIG QUIET COMPONENTS filesystem)
if(NOT TARGET Boost::filesystem)
    ktune_absent_test(client_boost Boost.Filesystem)
    return()
endif()

ktune_test(client_boost ktune_client Boost::filesystem ktune_opencl_api)
target_compile_definitions(test_client_boost PRIVATE BOOST_COMPUTE_USE_OFFLINE_CACHE
    BOOST_COMPUTE_THREAD_SAFE BOOST_COMPUTE_HAVE_THREAD_LOCAL BOOST_COMPUTE_USE_CPP11
    BOOST_BIND_GLOBAL_PLACEHOLDERS)

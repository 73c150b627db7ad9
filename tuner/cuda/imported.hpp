#pragma once

#include <dlfcn.h>

#include <memory>
#include <string>

#include "tuner/base/error.hpp"

namespace ktune {

/// A function of a library that is loaded at run time. All of NVIDIA's return 0 on success.
template <class... Parameters>
struct Imported {
    Imported(void* library, const char* name)
        : function(reinterpret_cast<int (*)(Parameters...)>(dlsym(library, name))) {
        if (function == nullptr) throw Error(std::string("it is too old to have ") + name);
    }

    int operator()(Parameters... arguments) const { return function(arguments...); }

    int (*function)(Parameters...);
};

/// Owns an object of the driver, with the function that releases it.
using CudaHandle = std::unique_ptr<void, int (*)(void*)>;

}  // namespace ktune

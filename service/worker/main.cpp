#include <cstdio>

#include "service/protocol/environment.hpp"
#include "service/worker/server.hpp"

int main(int argc, char** argv) {
    if (argc != 2 || argv[1][0] == '-') {
        std::fputs(
            "usage: ktune-worker CACHE_FOLDER\n"
            "ktuned and ktune start this program; see `ktune --help`.\n",
            stderr);
        return 2;
    }
    // A program under `ktune capture` or `ktune exec` may have started our daemon.
    ktune::drop_own_layer();
    ktune::worker::serve(argv[1]);
}

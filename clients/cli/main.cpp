#include "clients/cli/parsing/command.hpp"

int main(int count, char** words) {
    return ktune::cli::run_command_line({words + 1, words + count});
}

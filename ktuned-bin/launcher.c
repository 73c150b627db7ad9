// The commands that pip puts on PATH. Each becomes the program of its own name in `ktuned_bin`.
//
// A Python entry point would add an interpreter's start to every command. It would also hand its
// ignored signals and its locale on to the programs that `ktune exec` runs.

#include <err.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

// From this program's folder to the package, in a prefix or under `pip install --target`. Several
// Pythons may share a prefix, and the version picks the package that this program came with.
static const char to_package[] =
    "../{lib*/py*/*-packages/,}ktuned_bin-" KTUNE_VERSION ".dist-info/../ktuned_bin/bin/";

int main(int argc, char** argv) {
    (void)argc;
    char own[PATH_MAX] = "";
    if (readlink("/proc/self/exe", own, sizeof own - 1) < 0) err(1, "/proc/self/exe");
    const char* name = strrchr(own, '/') + 1;

    char pattern[2 * sizeof own + sizeof to_package];
    size_t length = 0;
    for (const char* letter = own; letter != name; ++letter) {
        if (strchr("*?[{},\\", *letter) != NULL) pattern[length++] = '\\';
        pattern[length++] = *letter;
    }
    snprintf(pattern + length, sizeof pattern - length, "%s%s", to_package, name);

    glob_t found;
    if (glob(pattern, GLOB_BRACE, NULL, &found) != 0) {
        errx(1,
             "%s is not in an environment that has ktuned-bin " KTUNE_VERSION
             "; link to the command instead of copying it, or install that wheel again",
             own);
    }
    execv(found.gl_pathv[0], argv);
    err(1, "cannot run %s", found.gl_pathv[0]);
}

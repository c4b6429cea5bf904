/* Runs a target without libFuzzer:  replay_TARGET FOLDER [FILE...]
 * It writes the target's seeds into the folder, and runs them and then the files. */
#include <limits.h>

#include "fuzz.h"

static const char *folder;
static unsigned seeds;

static void run_file(const char *path) {
    fprintf(stderr, "%s\n", path);
    FILE *file = fopen(path, "rbe");
    REQUIRE(file && fseek(file, 0, SEEK_END) == 0, "cannot read %s", path);
    const long end = ftell(file);
    REQUIRE(end >= 0 && fseek(file, 0, SEEK_SET) == 0, "cannot read %s", path);
    const size_t size = (size_t)end;
    uint8_t *data = malloc(size ? size : 1);
    REQUIRE(data && fread(data, 1, size, file) == size && fclose(file) == 0, "cannot read %s", path);
    LLVMFuzzerTestOneInput(data, size);
    free(data);
}

static void keep_seed(const void *data, size_t size) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/seed-%u", folder, seeds++);
    FILE *file = fopen(path, "wbe");
    REQUIRE(file && fwrite(data, 1, size, file) == size && fclose(file) == 0, "cannot write %s", path);
    run_file(path);
}

int main(int argc, char **argv) {
    REQUIRE(argc > 1, "usage: %s FOLDER [FILE...]", argv[0]);
    folder = argv[1];
    make_seeds(keep_seed);
    for (int i = 2; i < argc; i++) run_file(argv[i]);
    return EXIT_SUCCESS;
}

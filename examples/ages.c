/* Builds a map from names to ages, saves it, opens the file and queries it. Usage: ages [FILE] */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include <keyless.h>

static keyless_status save_ages(const char *path, keyless_error *error) {
    const keyless_bytes names[] = {{"ada", 3}, {"alan", 4}, {"grace", 5}};
    const uint64_t ages[] = {36, 41, 85};
    keyless_options options = {.size = sizeof options, .kind = KEYLESS_MAP};

    keyless_table *table = NULL;
    keyless_status status = keyless_build_bytes(&options, names, ages, 3, &table, error);
    if (status == KEYLESS_OK) status = keyless_save(table, path, error);
    keyless_free(table);
    return status;
}

static void print_age(const keyless_table *table, const char *name) {
    uint64_t age;
    if (keyless_get_bytes(table, name, strlen(name), &age)) {
        printf("%s is %" PRIu64 "\n", name, age);
    } else {
        printf("%s is absent\n", name);
    }
}

int main(int argc, char **argv) {
    const char *path = argc > 1 ? argv[1] : "ages.kl";
    keyless_table *table;
    keyless_error error;
    if (save_ages(path, &error) != KEYLESS_OK || keyless_open(path, 0, &table, &error) != KEYLESS_OK) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    print_age(table, "ada");
    print_age(table, "bob");
    keyless_free(table);
    return 0;
}

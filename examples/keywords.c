/* Tells keywords from other words, with a table that is compiled into the program. It links no library, opens no file
 * and allocates nothing. docs/inline.md shows how keywords.tsv becomes keywords.inc. */
#define KEYLESS_METHODS (1 << KEYLESS_METHOD_RIBBON)
#include <keyless_inline.h>
#include <stdio.h>
#include <string.h>

static const unsigned char keywords_file[] = {
#include "keywords.inc"
};

int main(int argc, char **argv) {
    keyless_table keywords;
    keyless_error error;
    if (keyless_view_in(&keywords, keywords_file, sizeof keywords_file, 0, &error)) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    for (int i = 1; i < argc; i++) {
        uint64_t value;
        if (keyless_get_bytes(&keywords, argv[i], strlen(argv[i]), &value)) {
            const keyless_bytes role = keyless_value_bytes(&keywords, value);
            printf("%s: %.*s\n", argv[i], (int)role.size, (const char *)role.data);
        } else {
            printf("%s: not a keyword\n", argv[i]);
        }
    }
    return 0;
}

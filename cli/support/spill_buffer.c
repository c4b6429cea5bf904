#include "support/spill_buffer.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "support/bytes.h"

enum { MOST_IN_MEMORY = 4 << 20, COPY_SIZE = 64 << 10 };

const char *scratch_folder(void) {
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/var/tmp";
}

static bool cannot_hold(problem *why) {
    return fail(why, "%s: cannot hold a long record there: %s; set TMPDIR to another folder", scratch_folder(),
                strerror(errno));
}

FILE *open_scratch(void) {
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/keyless-XXXXXX", scratch_folder());
    const int descriptor = mkstemp(path);
    return descriptor >= 0 && unlink(path) == 0 ? fdopen(descriptor, "w+") : NULL;
}

bool spill_buffer_add(spill_buffer *held, keyless_bytes text, problem *why) {
    buffer_append(&held->newer, text.data, text.size);
    const size_t size = held->newer.size;
    if (size < MOST_IN_MEMORY) return true;
    if (!held->older) held->older = open_scratch();
    held->newer.size = 0;
    return (held->older && fwrite(held->newer.data, 1, size, held->older) == size) || cannot_hold(why);
}

bool spill_buffer_write(const spill_buffer *held, output_stream *out, problem *why) {
    char block[COPY_SIZE];
    if (held->older && fseek(held->older, 0, SEEK_SET) != 0) return cannot_hold(why);
    while (held->older && !feof(held->older)) {
        const size_t size = fread(block, 1, sizeof block, held->older);
        if (ferror(held->older)) return cannot_hold(why);
        if (!output_write(out, (keyless_bytes){block, size}, why)) return false;
    }
    return output_write(out, bytes_in(&held->newer), why);
}

void spill_buffer_clear(spill_buffer *held) {
    if (held->older) (void)fclose(held->older);
    held->older = NULL;
    buffer_free(&held->newer);
}

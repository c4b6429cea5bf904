/* keyless, reading a repeatable source and streaming its table to a file. */
#include "range.h"
#include "system.h"

#include <keyless.h>

#include <stdio.h>
#include <string.h>
#include <unistd.h>

const bool scale_takes_keyless_options = true;

static bool add_keys(void *builder, const uint64_t *keys, size_t count, uint64_t first) {
    const keyless_batch batch = {.count = count, .keys_u64 = keys, .has_first_place = true, .first_place = first};
    return keyless_builder_add(builder, &batch, NULL) == KEYLESS_OK;
}

static keyless_status read_keys(void *settings, keyless_builder *builder, keyless_error *error) {
    scale_visit_keys(settings, add_keys, builder);
    /* A builder repeats its failure to every later call, so an empty batch fetches that of any thread. */
    return keyless_builder_add(builder, &(keyless_batch){0}, error);
}

static keyless_method parse_method(const char *text) {
    for (keyless_method method = KEYLESS_METHOD_AUTO; keyless_method_name(method); method++)
        if (strcmp(text, keyless_method_name(method)) == 0) return method;
    bench_fail("--method needs sweep or bbhash");
}

void *scale_build(const scale_settings *settings) {
    const keyless_options options = {
        .size = sizeof options,
        .kind = KEYLESS_MPHF,
        .method = settings->method ? parse_method(settings->method) : KEYLESS_METHOD_SWEEP,
        .key_type = KEYLESS_KEY_INT,
        .threads = (unsigned)settings->threads,
        .memory = settings->memory,
        .no_spill = settings->no_spill,
    };
    const keyless_source source = {read_keys, (void *)settings, true, settings->count};
    static char temporary[32];
    snprintf(temporary, sizeof temporary, "bench-scale-%d.kl", (int)getpid());
    keyless_output output = {.path = settings->output ? settings->output : temporary};
    keyless_error error;
    if (keyless_build(&options, &source, &output, &error)) bench_fail("%s", error.message);
    return (void *)output.path;
}

static uint64_t last_word(const char *path) {
    uint64_t word;
    FILE *file = fopen(path, "rb");
    if (!file || fseek(file, -(long)sizeof word, SEEK_END) || fread(&word, sizeof word, 1, file) != 1)
        bench_fail("cannot read the checksum of %s", path);
    fclose(file);
    return word;
}

scale_table scale_open(void *built, const scale_settings *settings) {
    const char *path = built;
    const uint64_t checksum = last_word(path);
    keyless_table *table;
    keyless_error error;
    const keyless_status status = keyless_load(path, 0, &table, &error);
    if (!settings->output) unlink(path);
    if (status) bench_fail("%s", error.message);
    return (scale_table){table, keyless_size_bytes(table), checksum};
}

void scale_look_up(const void *handle, const uint64_t *keys, size_t count, uint64_t *answers) {
    keyless_index_many_u64(handle, keys, count, answers);
}

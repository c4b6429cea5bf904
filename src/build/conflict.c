// Finding a repeated key in the source again, and wording the error.
#include "build/census.h"

#include "base/spelling.h"

#include <inttypes.h>
#include <stdio.h>

typedef struct sighting {
    uint64_t place, value;
} sighting;

typedef struct search {
    keyless_builder *builder;
    kl_signature culprit;
    bool any_value; // the second record conflicts with the first whatever its value
    sighting first, second;
    char key[sizeof(((keyless_error *)NULL)->key)];
} search;

// The length of the well-formed UTF-8 sequence for a printable character beyond ASCII, or 0.
static size_t character_size(const uint8_t *text, size_t available) {
    static const uint32_t least[] = {0, 0, 0xa0, 0x800, 0x10000};
    const size_t size = text[0] >= 0xf8 ? 0 : text[0] >= 0xf0 ? 4 : text[0] >= 0xe0 ? 3 : text[0] >= 0xc0 ? 2 : 0;
    if (!size || size > available) return 0;
    uint32_t code = text[0] & (0x7fu >> size);
    for (size_t i = 1; i < size; i++) {
        if (text[i] >> 6 != 2) return 0;
        code = code << 6 | (text[i] & 0x3f);
    }
    return code >= least[size] && code <= 0x10ffff && code >> 11 != 0xd800 >> 11 ? size : 0;
}

void kl_quote_key(char *out, size_t capacity, keyless_bytes key) {
    const uint8_t *text = key.data;
    size_t used = 0, i = 0;
    out[used++] = '"';
    while (i < key.size && used + sizeof "\\xff\"..." <= capacity) {
        const size_t size = character_size(text + i, key.size - i);
        if (size) {
            memcpy(out + used, text + i, size);
            used += size;
            i += size;
            continue;
        }
        const uint8_t byte = text[i++];
        const bool plain = byte >= ' ' && byte <= '~';
        if (byte == '"' || byte == '\\') out[used++] = '\\';
        used += (size_t)snprintf(out + used, capacity - used, plain ? "%c" : "\\x%02x", byte);
    }
    (void)snprintf(out + used, capacity - used, "\"%s", i < key.size ? "..." : "");
}

// From the key as it is signed.
static void name_key(search *found, keyless_bytes key) {
    const keyless_options *options = &found->builder->job.options;
    char letters[sizeof found->key];
    if (options->key_type == KEYLESS_KEY_INT) {
        (void)snprintf(found->key, sizeof found->key, "%" PRIu64, kl_load(key.data));
        return;
    }
    if (kl_is_spelled(options->key_type))
        key = (keyless_bytes){letters,
                              kl_spell_key(options->key_type, options->kmer_length, key, letters, sizeof letters)};
    kl_quote_key(found->key, sizeof found->key, key);
}

static void note(search *found, sighting seen) {
    const bool differs = found->any_value || seen.value != found->first.value;
    if (seen.place < found->first.place) {
        if (differs) found->second = found->first;
        found->first = seen;
    } else if (differs && seen.place < found->second.place) {
        found->second = seen;
    }
}

static bool look_for_culprit(void *context, kl_piece piece) {
    search *found = context;
    const kl_shape shape = found->builder->shape;
    for (size_t i = 0; i < piece.count; i++) {
        const uint64_t *record = piece.records + i * shape.words;
        if (!kl_same_signature(kl_record_signature(record, shape), found->culprit)) continue;
        pthread_mutex_lock(&found->builder->job.lock);
        if (!found->key[0]) name_key(found, piece.batch->keys_bytes[piece.first + i]);
        note(found, (sighting){kl_place_in(piece.batch, piece.first + i), kl_record_value(record, shape)});
        pthread_mutex_unlock(&found->builder->job.lock);
    }
    return true;
}

void kl_explain_conflict(keyless_builder *builder, kl_signature culprit) {
    kl_job *job = &builder->job;
    const bool is_sum = job->options.on_duplicate == KEYLESS_DUPLICATE_SUM, is_mphf = job->options.kind == KEYLESS_MPHF;
    const sighting none = {KEYLESS_UNKNOWN_PLACE, 0};
    search found = {builder, culprit, is_sum || is_mphf, none, none, ""};
    const uint64_t integer = kl_unsign_u64(culprit, kl_salt(job->options.seed));
    if (!builder->shape.wide) name_key(&found, (keyless_bytes){&integer, sizeof integer});
    job->failed = false;
    if (builder->source.repeatable && !(kl_begin_phase(job, "locating a repeat", 0) &&
                                        kl_read_again(builder, KL_ALL_HASHES, look_for_culprit, &found)))
        return;
    char places[64] = "";
    if (found.second.place != KEYLESS_UNKNOWN_PLACE)
        (void)snprintf(places, sizeof places, " (records %" PRIu64 " and %" PRIu64 ")", found.first.place,
                       found.second.place);
    kl_fail(job, is_sum ? KEYLESS_ERROR_RANGE : KEYLESS_ERROR_DUPLICATE, "%s%s %s%s; %s",
            found.key[0] ? "key " : "a key", found.key,
            is_sum                        ? "has values whose sum does not fit"
            : is_mphf                     ? "is repeated"
            : job->options.has_exclusions ? "is both included and excluded"
                                          : "has two values",
            places, is_sum ? "values have 64 bits" : "keep one with on_duplicate first or last");
    memcpy(job->error.key, found.key, sizeof found.key);
    job->error.places[0] = found.first.place;
    job->error.places[1] = found.second.place;
}

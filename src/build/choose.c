// The rule for `auto`. docs/methods.md gives its reasons.
#include "build/assemble.h"

enum {
    WIDEST_RIBBON_MAP = 16,
    WIDEST_RIBBON_FILTER = 39,
    LEAST_SAMPLED_KEYS = 4096, // below this, no method saves more than a few kilobytes
    // `entropy` is slower to build and to query, so it has to come under this share of the size.
    ENTROPY_PERCENT = 80,
};

bool kl_choose_method(kl_set *set, kl_cell_format cell, keyless_method *method, kl_entropy_code *code) {
    const keyless_options *options = &set->job->options;
    *method = options->has_exclusions ? KEYLESS_METHOD_ENTROPY : options->method;
    if (*method) return *method != KEYLESS_METHOD_ENTROPY || !set->keys || kl_sample_values(set, cell, code);
    const bool is_narrow = cell.bits <= (options->kind == KEYLESS_FILTER ? WIDEST_RIBBON_FILTER : WIDEST_RIBBON_MAP) &&
                           !options->is_mutable;
    *method = options->kind == KEYLESS_MPHF ? KEYLESS_METHOD_SWEEP
              : is_narrow                   ? KEYLESS_METHOD_RIBBON
                                            : KEYLESS_METHOD_SLOTS;
    // In hundredths of a bit per key. If the check alone takes more, there is no need for a sample.
    const uint64_t ribbon_check = (uint64_t)105 * cell.check_bits;
    const uint64_t limit = (is_narrow ? 105 * cell.bits : 100 * (cell.bits + 2)) * ENTROPY_PERCENT / 100;
    if (!cell.value_bits || options->is_mutable || set->keys < LEAST_SAMPLED_KEYS || ribbon_check >= limit) return true;
    if (!kl_sample_values(set, cell, code)) return false;
    if (code->likely_bytes * 800 < limit * set->keys) *method = KEYLESS_METHOD_ENTROPY;
    return true;
}

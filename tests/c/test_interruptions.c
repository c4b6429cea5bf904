/* A build that is cancelled, or whose source changes, says so and leaves nothing behind. */
#include <string.h>
#include <unistd.h>

#include "support/files.h"
#include "support/tables.h"

/* Returns the build's status, after checking that a failure leaves no file, named or open. */
static keyless_status try_build_file(const keyless_options *options, keyless_source source, keyless_error *error) {
    size_t descriptors = count_entries("/proc/self/fd");
    keyless_status status = keyless_build(options, &source, &(keyless_output){.path = "table.kl"}, error);
    assert_int_equal(count_entries("/proc/self/fd"), descriptors);
    assert_int_equal(count_entries("."), status == KEYLESS_OK);
    return status;
}

enum { MOST_PHASES = 16 };

/* Lists the phases as they appear, and cancels in number `last` of them, once `done` has reached `progress`. */
typedef struct canceller {
    size_t last, count;
    uint64_t progress;
    const char *phases[MOST_PHASES];
    bool has_cancelled;
} canceller;

static size_t find_phase(const canceller *self, const char *phase) {
    size_t i = 0;
    while (i < self->count && strcmp(self->phases[i], phase) != 0) i++;
    return i;
}

static bool cancel_in_phase(void *context, const char *phase, uint64_t done, uint64_t total) {
    (void)total;
    canceller *self = context;
    size_t number = find_phase(self, phase);
    if (number == self->count && number < MOST_PHASES) self->phases[self->count++] = phase;
    bool cancels = number > self->last || (number == self->last && done >= self->progress);
    self->has_cancelled |= cancels;
    return !cancels;
}

static void a_build_can_be_cancelled_in_every_phase(void **state) {
    keyless_options options = case_of(state)->options;
    records set = make_records(&options, 0, 70000);
    set_record(&set, 1, 0, value_of(0));
    canceller seen;
    options.on_duplicate = KEYLESS_DUPLICATE_FIRST;
    options.threads = 3;
    options.progress = cancel_in_phase;
    options.progress_context = &seen;
    if (options.method == KEYLESS_METHOD_BBHASH) options.fp_rate = 0.5;
    for (size_t trial = 0;; trial++) {
        seen = (canceller){.last = trial / 2, .progress = trial % 2};
        keyless_error error = {0};
        keyless_status status = try_build_file(&options, source_of(&(feed){.set = &set}, true), &error);
        if (!seen.has_cancelled) {
            assert_int_equal(status, KEYLESS_OK);
            break;
        }
        assert_failure(status, &error, KEYLESS_ERROR_CANCELLED);
    }
    assert_true(find_phase(&seen, "merging repeats") < seen.count);
    assert_string_equal(seen.phases[seen.count - 1], "saving");
    free_records(&set);
}

typedef enum change { ONE_KEY_DIFFERS, ONE_KEY_FEWER, TWICE_THE_KEYS, CHANGES } change;

/* On one of its reads, it gives other records. */
typedef struct changing {
    feed input;
    const records *usual, *other;
    unsigned odd_read;
} changing;

static keyless_status read_changing(void *context, keyless_builder *builder, keyless_error *error) {
    changing *self = context;
    self->input.set = self->input.reads == self->odd_read ? self->other : self->usual;
    return read_feed(&self->input, builder, error);
}

static void assert_change_is_noticed(const keyless_options *options, size_t count, change what) {
    records usual = make_records(options, 0, count);
    records other = make_records(options, 0, what == TWICE_THE_KEYS ? 2 * count : count - (what == ONE_KEY_FEWER));
    if (what == ONE_KEY_DIFFERS) set_record(&other, count / 2, FIRST_STRANGER, 0);
    for (unsigned odd_read = 0;; odd_read++) {
        changing input = {{.threads = 2}, &usual, &other, odd_read};
        keyless_error error = {0};
        keyless_status status = try_build_file(options, (keyless_source){read_changing, &input, true, 0}, &error);
        if (input.input.reads <= odd_read) {
            assert_int_equal(status, KEYLESS_OK);
            assert_int_equal(unlink("table.kl"), 0);
            break;
        }
        assert_failure(status, &error, KEYLESS_ERROR_IO);
        assert_mentions(error.message, "changed");
    }
    free_records(&usual);
    free_records(&other);
}

static void a_source_that_changes_on_any_read_is_an_error(void **state) {
    keyless_options options = case_of(state)->options;
    for (change what = 0; what < CHANGES; what++) assert_change_is_noticed(&options, 3000, what);
    /* The last keys are then too many for memory, and are listed straight from the source. */
    options.no_spill = true;
    options.gamma = options.levels = 1;
    if (options.key_type == KEYLESS_KEY_INT && options.fp_rate == 0)
        assert_change_is_noticed(&options, 430000, TWICE_THE_KEYS);
}

int main(int argc, char **argv) {
    static const promise promises[] = {
        PROMISE(a_build_can_be_cancelled_in_every_phase, LEADING),
        PROMISE(a_build_can_be_cancelled_in_every_phase, FEW_LEVELS),
        PROMISE(a_source_that_changes_on_any_read_is_an_error, BBHASH),
    };
    return check_promises(promises, COUNT(promises), argc, argv);
}

#include "records/arrays.h"

#include "read/key_columns.h"
#include "records/intake.h"

#include <inttypes.h>
#include <math.h>

struct kl_converter {
    kl_key_encoder *keys;
    kl_buffer rows;
    uint64_t words[KL_SIGN_BLOCK];
    keyless_bytes strings[KL_SIGN_BLOCK];
};

void kl_free_converter(kl_job *job, kl_converter *converter) {
    if (!converter) return;
    kl_free_key_encoder(converter->keys);
    kl_free_buffer(job, &converter->rows);
    free(converter);
}

static bool start_converter(kl_job *job, kl_converter **result) {
    kl_converter *converter = *result = kl_job_allocate_frame(job, sizeof *converter);
    if (!converter) return false;
    converter->rows = (kl_buffer){0};
    converter->keys = kl_new_key_encoder();
    if (!converter->keys) return kl_fail(job, KEYLESS_ERROR_MEMORY, "out of memory");
    converter->keys->column_count = job->options.key_column_count;
    for (size_t c = 0; c < job->options.key_column_count; c++)
        converter->keys->columns[c] = job->options.key_columns[c];
    return true;
}

typedef struct conversion {
    kl_job *job;
    kl_converter *room;
    kl_profile *profile;
    const keyless_batch *batch;
} conversion;

static bool fail_at(const conversion *self, keyless_error *error, size_t item) {
    error->places[0] = kl_place_in(self->batch, item);
    return kl_fail_with(self->job, error);
}

// ---- A lone value column ----

static double half_to_double(uint64_t bits) {
    const int exponent = (int)(bits >> 10 & 31), fraction = (int)(bits & 1023);
    const double size = exponent == 31 ? (fraction ? NAN : INFINITY)
                        : exponent     ? ldexp(fraction + 1024, exponent - 25)
                                       : ldexp(fraction, -24);
    return bits >> 15 ? -size : size;
}

static void widen_floats(keyless_dtype dtype, uint64_t *words, size_t count) {
    for (size_t i = 0; (dtype == KEYLESS_DTYPE_FLOAT16 || dtype == KEYLESS_DTYPE_FLOAT32) && i < count; i++) {
        float narrow;
        memcpy(&narrow, words + i, sizeof narrow);
        const double wide = dtype == KEYLESS_DTYPE_FLOAT16 ? half_to_double(words[i]) : narrow;
        words[i] = kl_load(&wide);
    }
}

static bool refuse_value(const conversion *self, size_t item, const char *fault) {
    const char *name = self->job->options.value_columns->name;
    keyless_error error;
    kl_error(&error, KEYLESS_ERROR_RANGE, "%s%s %s", *name ? "value column " : "the value column",
             *name ? kl_quote((keyless_bytes){name, strlen(name)}).text : "", fault);
    return fail_at(self, &error, item);
}

static bool convert_numbers(const conversion *self, size_t first, size_t count) {
    const keyless_options *options = &self->job->options;
    const keyless_column *column = options->value_columns;
    const keyless_array *array = self->batch->value_arrays;
    const bool *is_null = array->is_null ? array->is_null + first : NULL;
    uint64_t *words = self->room->words, lookalikes = 0;
    const size_t size = column->dtype ? kl_item_size(column) : sizeof *words;
    kl_widen_items(column->dtype, (const uint8_t *)array->items + first * size, count, words);
    widen_floats(column->dtype, words, count);
    const bool has_nulls = is_null && memchr(is_null, true, count);
    for (size_t i = 0; has_nulls && i < count; i++) words[i] &= (uint64_t)is_null[i] - 1;
    for (size_t i = 0; i < count; i++) lookalikes += words[i] == KL_NULL_WORD;
    self->profile->null_lookalikes += lookalikes;
    const bool changes_sign = column->dtype && !kl_is_float(column->dtype) &&
                              kl_is_signed(column->dtype) != (options->value_type == KEYLESS_VALUE_INT);
    for (size_t i = 0; changes_sign && i < count; i++)
        if (words[i] >> 63)
            return refuse_value(self, first + i, "has a number that the value type cannot hold; leave that type out");
    if (!has_nulls) return true;
    if (options->is_mutable || options->on_duplicate == KEYLESS_DUPLICATE_SUM)
        return refuse_value(self, first + (size_t)((const bool *)memchr(is_null, true, count) - is_null),
                            "has a null, which cannot be summed or mutable; drop or fill the nulls");
    for (size_t i = 0; i < count; i++) words[i] = is_null[i] ? KL_NULL_WORD : words[i];
    self->profile->has_nulls = true;
    return true;
}

static void convert_strings(const conversion *self, size_t first, size_t count) {
    const keyless_array *array = self->batch->value_arrays;
    const keyless_bytes *strings = (const keyless_bytes *)array->items + first;
    for (size_t i = 0; i < count; i++) {
        const bool is_null = array->is_null && array->is_null[first + i];
        self->room->strings[i] = is_null ? (keyless_bytes){KL_NULL_STRING, sizeof KL_NULL_STRING} : strings[i];
        self->profile->has_nulls |= is_null;
        self->profile->null_lookalikes += !is_null && kl_is_null_string(strings[i]);
    }
}

// ---- Rows ----

// Gives each row its place, with zeros up to its strings. Returns how many rows that makes a block, or 0 on failure.
static size_t reserve_rows(const conversion *self, size_t first, size_t count) {
    enum { BLOCK_BYTES = 1 << 16 };
    const keyless_options *options = &self->job->options;
    const size_t fixed = kl_raw_item_at(options, options->value_column_count);
    uint64_t *sizes = self->room->words, total = 0;
    // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): a row has at least one column
    count = kl_min(count, BLOCK_BYTES / fixed + 1);
    for (size_t i = 0; i < count; i++) sizes[i] = fixed;
    for (unsigned c = 0; c < options->value_column_count; c++) {
        const keyless_array *array = self->batch->value_arrays + c;
        for (size_t i = 0; kl_is_string(options->value_columns[c].dtype) && i < count; i++)
            if (!array->is_null || !array->is_null[first + i])
                sizes[i] += ((const keyless_bytes *)array->items)[first + i].size;
    }
    size_t taken = 0;
    for (; taken < count && total < BLOCK_BYTES; total += sizes[taken++]) {
        if (sizes[taken] <= UINT32_MAX) continue;
        keyless_error error;
        kl_error(&error, KEYLESS_ERROR_LIMIT, "a key's values take 4 GiB or more");
        return fail_at(self, &error, first + taken);
    }
    if (!kl_reserve(self->job, &self->room->rows, total)) return 0;
    uint8_t *row = memset(self->room->rows.bytes, 0, total);
    for (size_t i = 0; i < taken; row += sizes[i++]) self->room->strings[i] = (keyless_bytes){row, fixed};
    return taken;
}

KL_INLINE void copy_items(const keyless_bytes *rows, size_t count, size_t at, const uint8_t *items, size_t size) {
    for (size_t i = 0; i < count; i++) memcpy((uint8_t *)rows[i].data + at, items + i * size, size);
}

static void add_fixed_column(const keyless_column *column, const keyless_bytes *rows, size_t count, size_t at,
                             const uint8_t *items) {
    const size_t size = kl_item_size(column);
    if (column->dtype == KEYLESS_DTYPE_BOOL && size == 1)
        for (size_t i = 0; i < count; i++) ((uint8_t *)rows[i].data)[at] = items[i] != 0;
    else if (size == 8) // constant sizes need no call
        copy_items(rows, count, at, items, 8);
    else if (size == 4)
        copy_items(rows, count, at, items, 4);
    else if (size == 2)
        copy_items(rows, count, at, items, 2);
    else if (size == 1)
        copy_items(rows, count, at, items, 1);
    else
        copy_items(rows, count, at, items, size);
}

static void add_string_column(keyless_bytes *rows, size_t count, size_t at, const keyless_bytes *strings,
                              const bool *is_null) {
    for (size_t i = 0; i < count; i++) {
        if ((is_null && is_null[i]) || !strings[i].size) continue;
        uint8_t *row = (uint8_t *)rows[i].data;
        kl_put(row + at, rows[i].size | (uint64_t)strings[i].size << 32);
        memcpy(row + rows[i].size, strings[i].data, strings[i].size);
        rows[i].size += strings[i].size;
    }
}

static size_t convert_rows(const conversion *self, size_t first, size_t count) {
    const keyless_options *options = &self->job->options;
    keyless_bytes *rows = self->room->strings;
    count = reserve_rows(self, first, count);
    size_t at = kl_raw_item_at(options, 0);
    for (unsigned c = 0; c < options->value_column_count; c++) {
        const keyless_column *column = options->value_columns + c;
        const keyless_array *array = self->batch->value_arrays + c;
        const bool *is_null = array->is_null ? array->is_null + first : NULL;
        if (kl_is_string(column->dtype))
            add_string_column(rows, count, at, (const keyless_bytes *)array->items + first, is_null);
        else
            add_fixed_column(column, rows, count, at, (const uint8_t *)array->items + first * kl_item_size(column));
        for (size_t i = 0; is_null && i < count; i++) {
            if (!is_null[i]) continue;
            ((uint8_t *)rows[i].data)[c / 8] |= (uint8_t)(1 << c % 8);
            memset((uint8_t *)rows[i].data + at, 0, kl_raw_item_size(column));
        }
        at += kl_raw_item_size(column);
    }
    return count;
}

// ---- Batches ----

// Sets the values of a block that starts at item `first`, and may shorten it.
static bool convert_values(const conversion *self, size_t first, keyless_batch *block) {
    const keyless_value_type type = self->job->options.value_type;
    if (!kl_has_string_values(type)) {
        block->values_u64 = self->room->words;
        return convert_numbers(self, first, block->count);
    }
    block->values_bytes = self->room->strings;
    if (type == KEYLESS_VALUE_ROW)
        block->count = convert_rows(self, first, block->count);
    else
        convert_strings(self, first, block->count);
    return block->count > 0;
}

// Passes on `keys`, which are the batch's records from item `first` on, with their values.
static bool pass_run(const conversion *self, keyless_batch keys, size_t first, kl_batch_fn *receive, void *context) {
    for (size_t done = 0; done < keys.count;) {
        keyless_batch block = kl_slice_batch(self->batch, first + done, keys.count - done);
        block.keys_u64 = keys.keys_u64 ? keys.keys_u64 + done : NULL;
        block.keys_bytes = keys.keys_bytes ? keys.keys_bytes + done : NULL;
        if (self->batch->value_arrays && !convert_values(self, first + done, &block)) return false;
        if (!receive(context, &block)) return false;
        done += block.count;
    }
    return true;
}

static bool refuse_key(const conversion *self, size_t first, size_t i) {
    const kl_key_encoder *keys = self->room->keys;
    const keyless_column *column = keys->columns + keys->faulty_columns[i];
    keyless_error error;
    kl_blame_key_column(&error, KEYLESS_ERROR_KEY, column);
    if (keys->faults[i] == KL_NULL_KEY)
        kl_say_more(&error, " has a null; drop or fill the rows with no key", "", "");
    else if (keys->faults[i] == KL_INEXACT_KEY)
        kl_say_more(&error, " has a key that its type, ", keyless_column_type(column).text, ", cannot hold exactly");
    else
        kl_malformed_field_error(keys, self->batch->key_arrays, first, i, 0, &error);
    return fail_at(self, &error, first + i);
}

// Returns how many records it has passed on or skipped, or 0 on failure.
static size_t convert_block(const conversion *self, size_t first, size_t count, kl_batch_fn *receive, void *context) {
    kl_key_encoder *keys = self->room->keys;
    if (!self->batch->key_arrays)
        return pass_run(self, kl_slice_batch(self->batch, first, count), first, receive, context) ? count : 0;
    if (!kl_encode_keys(keys, self->batch->key_arrays, first, count))
        return kl_fail(self->job, KEYLESS_ERROR_MEMORY, "out of memory");
    const keyless_batch all = {keys->count, keys->integers, .keys_bytes = keys->strings};
    for (size_t begin = 0, end; begin < keys->count; begin = end + 1) {
        end = keys->has_faults ? begin : keys->count;
        while (end < keys->count && !keys->faults[end]) end++;
        if (!pass_run(self, kl_slice_batch(&all, begin, end - begin), first + begin, receive, context)) return 0;
        if (end < keys->count && !self->job->options.skip_invalid) return refuse_key(self, first, end);
        self->profile->skipped += end < keys->count;
    }
    return keys->count;
}

bool kl_convert_arrays(kl_job *job, kl_converter **converter, kl_profile *profile, const keyless_batch *batch,
                       size_t begin, size_t end, kl_batch_fn *receive, void *context) {
    if (kl_is_stopped(job) || (!*converter && !start_converter(job, converter))) return false;
    const conversion self = {job, *converter, profile, batch};
    keyless_error error;
    if (batch->key_arrays && kl_check_key_types(self.room->keys, batch->key_arrays, &error))
        return kl_fail_with(job, &error);
    for (size_t first = begin, count; first < end; first += count) {
        count = convert_block(&self, first, kl_min(end - first, KL_SIGN_BLOCK), receive, context);
        if (!count) return false;
    }
    return true;
}

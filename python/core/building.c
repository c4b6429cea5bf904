#include "building.h"

#include "column.h"
#include "options.h"
#include "sequences.h"
#include "slices.h"
#include "table.h"

// Taking the GIL can mean a wait of 5 ms, so most reports are dropped.
static bool report_progress(void *context, const char *phase, uint64_t done, uint64_t total) {
    static const double interval = 0.05;
    building *build = context;
    if (seconds_now() - build->last_report < interval) return true;
    const PyGILState_STATE gil = PyGILState_Ensure();
    if (!PyErr_Occurred() && PyErr_CheckSignals() == 0 && build->progress != Py_None)
        Py_XDECREF(PyObject_CallFunction(build->progress, "sKK", phase, done, total));
    const bool ok = !PyErr_Occurred();
    PyGILState_Release(gil);
    build->last_report = seconds_now();
    return ok;
}

int to_building(PyObject *object, void *context) {
    building *build = context;
    *build = (building){.progress = Py_None, .last_report = seconds_now()};
    if (!to_options(object, &build->options)) return false;
    build->options.progress = report_progress;
    build->options.progress_context = build;
    return true;
}

// One of the package's batches, on its way to the builder.
typedef struct addition {
    keyless_builder *builder;
    run_list key_runs, value_runs;
    const item_run *keys, *places; // `keys` is the first of those runs
    uint64_t first_place;
    int is_excluded, are_sequences;
    size_t first;           // the record that slices count from
    keyless_bytes sequence; // that record's key, when the slices are of its windows
    size_t overlap;         // the letters that two neighbouring windows share
    first_error failure;
} addition;

typedef struct record_blocks {
    block keys[KEYLESS_MOST_KEY_COLUMNS], places;
    block *values; // with `value_arrays`, one for each column
    keyless_array key_arrays[KEYLESS_MOST_KEY_COLUMNS], *value_arrays;
} record_blocks;

static void start_records(const addition *self, record_blocks *room, keyless_error *error) {
    *room = (record_blocks){0};
    room->values = calloc(self->value_runs.count + 1, sizeof *room->values);
    room->value_arrays = calloc(self->value_runs.count + 1, sizeof *room->value_arrays);
    if (!room->values || !room->value_arrays) *error = OUT_OF_MEMORY;
}

static void free_records(const addition *self, record_blocks *room) {
    free_blocks(room->keys, self->key_runs.count);
    if (room->values) free_blocks(room->values, self->value_runs.count);
    free_block(&room->places);
    free(room->values);
    free(room->value_arrays);
}

static void read_values(const run_list *list, size_t at, record_blocks *room, keyless_batch *batch,
                        keyless_error *error) {
    const item_run *first = list->runs[0];
    if (first->wanted == ITEM_TYPED) {
        read_arrays(list, at, batch->count, room->values, room->value_arrays, error);
        batch->value_arrays = room->value_arrays;
    } else if (is_string(first->wanted)) {
        batch->values_bytes = read_block(first, at, batch->count, room->values, error);
    } else {
        batch->values_u64 = read_block(first, at, batch->count, room->values, error);
    }
}

// Adds `count` keys, with the values and places of the records from `at` on.
static void add_keys(const addition *self, const void *keys, size_t at, size_t count, record_blocks *room,
                     keyless_error *error) {
    keyless_batch batch = {count, .has_first_place = true, .first_place = self->first_place + at,
                           .is_excluded = self->is_excluded, .are_sequences = self->are_sequences};
    if (self->keys->wanted == ITEM_TYPED)
        batch.key_arrays = keys;
    else if (is_string(self->keys->wanted))
        batch.keys_bytes = keys;
    else
        batch.keys_u64 = keys;
    if (self->value_runs.count) read_values(&self->value_runs, at, room, &batch, error);
    if (self->places) batch.places = read_block(self->places, at, count, &room->places, error);
    if (!error->status) keyless_builder_add(self->builder, &batch, error);
}

// Adds the windows that start in the first `size` bytes of `rest`, which is the end of record `at`'s sequence.
static void add_windows(const addition *self, keyless_bytes rest, size_t size, size_t at, record_blocks *room,
                        keyless_error *error) {
    keyless_bytes letters = {rest.data, least(size + self->overlap, rest.size)};
    const unsigned form = examine_sequence(letters, error);
    if (form == SEQUENCE_PLAIN) add_keys(self, &letters, at, 1, room, error);
    if (form != SEQUENCE_WRAPPED) return;
    char *unwrapped = malloc(size + self->overlap);
    if (!unwrapped) {
        *error = OUT_OF_MEMORY;
        return;
    }
    const keyless_bytes own = {rest.data, size}, following = {(const char *)rest.data + size, rest.size - size};
    letters = (keyless_bytes){unwrapped, copy_letters(own, size, unwrapped)};
    letters.size += copy_letters(following, self->overlap, unwrapped + letters.size);
    add_keys(self, &letters, at, 1, room, error);
    free(unwrapped);
}

static bool are_plain(const keyless_bytes *sequences, size_t count, keyless_error *error) {
    for (size_t i = 0; i < count; i++)
        if (examine_sequence(sequences[i], error) != SEQUENCE_PLAIN) return false;
    return true;
}

static void add_block(const addition *self, size_t at, size_t count, record_blocks *room, keyless_error *error) {
    if (!read_arrays(&self->key_runs, at, count, room->keys, room->key_arrays, error)) return;
    const void *keys = self->keys->wanted == ITEM_TYPED ? room->key_arrays : room->key_arrays[0].items;
    const keyless_bytes *sequences = keys;
    if (!self->are_sequences || are_plain(sequences, count, error)) {
        add_keys(self, keys, at, count, room, error);
        return;
    }
    for (size_t i = 0; !error->status && i < count; i++)
        add_windows(self, sequences[i], sequences[i].size, at + i, room, error);
}

static bool add_record_slice(void *context, size_t begin, size_t end) {
    addition *self = context;
    record_blocks room;
    keyless_error error = {0};
    start_records(self, &room, &error);
    for (size_t at = begin; !error.status && at < end; at += BLOCK)
        add_block(self, self->first + at, least(BLOCK, end - at), &room, &error);
    free_records(self, &room);
    return note_error(&self->failure, &error);
}

static bool add_window_slice(void *context, size_t begin, size_t end) {
    addition *self = context;
    record_blocks room;
    keyless_error error = {0};
    start_records(self, &room, &error);
    const keyless_bytes rest = {(const char *)self->sequence.data + begin, self->sequence.size - begin};
    if (!error.status) add_windows(self, rest, end - begin, self->first, &room, &error);
    free_records(self, &room);
    return note_error(&self->failure, &error);
}

// Adds the records from `first` to `end`.
static bool add_records(addition *self, size_t end, unsigned threads) {
    const bool ok = run_slices(add_record_slice, self, end - self->first, threads, NULL);
    self->first = end;
    return ok;
}

// A chromosome is too much for one slice, so it is cut up: threads share it, without the GIL, and Ctrl-C is noticed.
static bool add_long_sequence(addition *self, size_t record, keyless_bytes sequence, unsigned threads) {
    if (!add_records(self, record, threads)) return false;
    self->sequence = sequence;
    const bool ok = run_slices(add_window_slice, self, sequence.size - self->overlap, threads, NULL);
    self->first++;
    return ok;
}

static bool add_sequences(addition *self, const keyless_options *options) {
    enum { LONG_SEQUENCE = 1 << 16 };
    block room = {0};
    keyless_error error = {0};
    bool ok = true;
    self->overlap = options->kmer_length - 1;
    for (size_t at = 0; ok && at < self->keys->count; at += BLOCK) {
        const size_t count = least(BLOCK, self->keys->count - at);
        const keyless_bytes *sequences = read_block(self->keys, at, count, &room, &error);
        ok = note_error(&self->failure, &error) && PyErr_CheckSignals() == 0;
        for (size_t i = 0; ok && i < count; i++)
            if (sequences[i].size >= LONG_SEQUENCE)
                ok = add_long_sequence(self, at + i, sequences[i], options->threads);
    }
    free_block(&room);
    return ok && add_records(self, self->keys->count, options->threads);
}

static bool add_runs(addition *self, const keyless_options *options) {
    self->keys = self->key_runs.runs[0];
    const size_t count = self->keys->count;
    if ((self->value_runs.count && self->value_runs.rows != count) || (self->places && self->places->count != count)) {
        PyErr_SetString(PyExc_ValueError, "the keys and the values differ in number");
        return false;
    }
    if (self->are_sequences && !options->kmer_length) {
        PyErr_SetString(PyExc_ValueError, "sequences need a key_type such as \"kmer:31\"");
        return false;
    }
    if (self->are_sequences && !is_string(self->keys->wanted)) {
        PyErr_SetString(PyExc_TypeError, "sequences are str or bytes; for packed k-mers, leave out sequences=True");
        return false;
    }
    self->first = 0;
    return self->are_sequences ? add_sequences(self, options) : add_records(self, count, options->threads);
}

static bool add_batch(addition *self, PyObject *batch, const keyless_options *options) {
    if (!PyArg_ParseTuple(batch, "O&O&O&Kpp", to_key_runs, &self->key_runs, to_runs, &self->value_runs, to_optional_run,
                          &self->places, &self->first_place, &self->is_excluded, &self->are_sequences))
        return false;
    const bool ok = add_runs(self, options);
    free_runs(&self->key_runs);
    free_runs(&self->value_runs);
    return ok;
}

static keyless_status read_batches(void *context, keyless_builder *builder, keyless_error *error) {
    const building *build = context;
    addition adding = {.builder = builder};
    const PyGILState_STATE gil = PyGILState_Ensure();
    PyObject *batches = PyErr_Occurred() ? NULL : PyObject_CallNoArgs(build->read);
    bool ok = batches;
    while (ok) {
        PyObject *batch = PyIter_Next(batches);
        ok = batch && add_batch(&adding, batch, &build->options);
        Py_XDECREF(batch);
    }
    Py_XDECREF(batches);
    if (adding.failure.is_set) *error = adding.failure.error;
    const keyless_status status = PyErr_Occurred() ? KEYLESS_ERROR_CANCELLED : adding.failure.error.status;
    PyGILState_Release(gil);
    return status;
}

int to_source(PyObject *object, void *context) {
    building *build = context;
    int repeatable;
    build->source = (keyless_source){read_batches, .context = build};
    if (!PyArg_ParseTuple(object, "OpK", &build->read, &repeatable, &build->source.expected)) return false;
    build->source.repeatable = repeatable;
    return true;
}

static PyObject *build_table(PyObject *Py_UNUSED(module), PyObject *args) {
    building build;
    PyObject *classes;
    const char *path;
    const item_run *keys, *values;
    if (!PyArg_ParseTuple(args, "OO&O&OyO&O&", &classes, to_building, &build, to_source, &build, &build.progress, &path,
                          to_optional_run, &keys, to_optional_run, &values))
        return NULL;
    // The library needs less time and memory for whole arrays than for batches.
    const void *whole_keys = keys && !*path && keys->wanted != ITEM_TYPED ? plain_items(keys) : NULL;
    const bool has_numbers = keys && values && values->count == keys->count && values->wanted <= ITEM_FLOAT;
    const uint64_t *whole_values = has_numbers ? plain_items(values) : NULL;
    const bool is_whole = whole_keys && (!values || whole_values);
    keyless_table *handle = NULL;
    keyless_error error;
    PyThreadState *state = PyEval_SaveThread();
    if (is_whole && is_string(keys->wanted))
        keyless_build_bytes(&build.options, whole_keys, whole_values, keys->count, &handle, &error);
    else if (is_whole)
        keyless_build_u64(&build.options, whole_keys, whole_values, keys->count, &handle, &error);
    else
        keyless_build(&build.options, &build.source, &(keyless_output){.table = &handle, .path = *path ? path : NULL},
                      &error);
    PyEval_RestoreThread(state);
    return wrap_table(classes, handle, &error);
}

static PyObject *import_bbhash(PyObject *Py_UNUSED(module), PyObject *args) {
    building build = {0};
    PyObject *classes;
    keyless_bytes data;
    if (!PyArg_ParseTuple(args, "OO&O&", &classes, to_bytes, &data, to_source, &build)) return NULL;
    keyless_table *handle = NULL;
    keyless_error error;
    PyThreadState *state = PyEval_SaveThread();
    keyless_import_bbhash(data.data, data.size, &build.source, &handle, &error);
    PyEval_RestoreThread(state);
    return wrap_table(classes, handle, &error);
}

bool add_building(PyObject *module) {
    static PyMethodDef functions[] = {
        {"build_table", build_table, METH_VARARGS, NULL},
        {"import_bbhash", import_bbhash, METH_VARARGS, NULL},
        {0},
    };
    return PyModule_AddFunctions(module, functions) == 0;
}

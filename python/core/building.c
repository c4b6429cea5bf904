#include "building.h"

#include "table.h"

#include <time.h>

static double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

// Taking the GIL can mean a wait of 5 ms, so most reports are dropped.
static bool report_progress(void *context, const char *phase, uint64_t done, uint64_t total) {
    static const double interval = 0.1;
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

int to_settings(PyObject *object, void *context) {
    building *build = context;
    keyless_options *to = &build->options;
    int no_spill, is_mutable, has_exclusions;
    *to = (keyless_options){.size = sizeof *to, .progress = report_progress, .progress_context = build};
    build->last_report = seconds_now();
    if (!PyArg_ParseTuple(object, "iiiIiiIdKKyppIdIIpO", &to->kind, &to->method, &to->key_type, &to->kmer_length,
                          &to->value_type, &to->on_duplicate, &to->threads, &to->fp_rate, &to->seed, &to->memory,
                          &to->tmpdir, &no_spill, &is_mutable, &to->value_bits, &to->gamma, &to->rank_interval,
                          &to->levels, &has_exclusions, &build->progress))
        return false;
    if (!*to->tmpdir) to->tmpdir = NULL;
    to->no_spill = no_spill;
    to->is_mutable = is_mutable;
    to->has_exclusions = has_exclusions;
    return true;
}

typedef struct addition {
    keyless_builder *builder;
    column *keys, *values, *places;
    uint64_t first_place;
    int is_excluded, are_sequences;
    size_t first; // the record that slices count from
    // If this has a size, the slices are of its windows, and it is that record's key.
    keyless_bytes sequence;
    size_t overlap;
    first_error failure;
} addition;

static bool add_slice(void *context, size_t begin, size_t end) {
    addition *self = context;
    block keys, values, places;
    keys.text = values.text = NULL;
    keyless_error error = {0};
    keyless_bytes windows = {0};
    if (self->sequence.size) {
        windows = (keyless_bytes){(const char *)self->sequence.data + begin, end - begin + self->overlap};
        begin = 0;
        end = 1;
    }
    end += self->first;
    for (size_t at = self->first + begin; !error.status && at < end; at += BLOCK) {
        keyless_batch batch = {least(BLOCK, end - at), .has_first_place = true, .first_place = self->first_place + at,
                               .is_excluded = self->is_excluded, .are_sequences = self->are_sequences};
        const void *items = windows.size ? &windows : read_block(self->keys, at, batch.count, &keys, &error);
        is_string(self->keys->wanted) ? (void)(batch.keys_bytes = items) : (void)(batch.keys_u64 = items);
        if (self->values) {
            items = read_block(self->values, at, batch.count, &values, &error);
            is_string(self->values->wanted) ? (void)(batch.values_bytes = items) : (void)(batch.values_u64 = items);
        }
        if (self->places) batch.places = read_block(self->places, at, batch.count, &places, &error);
        if (!error.status) keyless_builder_add(self->builder, &batch, &error);
    }
    free(keys.text);
    free(values.text);
    return note_error(&self->failure, &error);
}

// Adds the records from `first` to `end`.
static bool add_records(addition *self, size_t end, unsigned threads) {
    const bool ok = run_slices(add_slice, self, end - self->first, threads, false);
    self->first = end;
    return ok;
}

// A chromosome is too much for one slice, so it is cut up: threads share it, without the GIL, and Ctrl-C is noticed.
static bool add_sequences(addition *self, const keyless_options *options) {
    enum { LONG_SEQUENCE = 1 << 16 };
    block keys;
    keys.text = NULL;
    keyless_error error = {0};
    bool ok = true;
    self->overlap = options->kmer_length - 1;
    for (size_t at = 0; ok && at < self->keys->count; at += BLOCK) {
        const size_t count = least(BLOCK, self->keys->count - at);
        const keyless_bytes *sequences = read_block(self->keys, at, count, &keys, &error);
        ok = note_error(&self->failure, &error);
        for (size_t i = 0; ok && i < count; i++) {
            if (sequences[i].size < LONG_SEQUENCE) continue;
            ok = add_records(self, at + i, options->threads);
            self->sequence = sequences[i];
            ok = ok && run_slices(add_slice, self, sequences[i].size - self->overlap, options->threads, false);
            self->sequence.size = 0;
            self->first++;
        }
    }
    free(keys.text);
    return ok && add_records(self, self->keys->count, options->threads);
}

static bool parse_batch(PyObject *batch, addition *self) {
    if (!PyArg_ParseTuple(batch, "O!O&O&Kpp", column_type, &self->keys, to_column, &self->values, to_column,
                          &self->places, &self->first_place, &self->is_excluded, &self->are_sequences))
        return false;
    const size_t count = self->keys->count;
    self->first = 0;
    if ((!self->values || self->values->count == count) && (!self->places || self->places->count == count)) return true;
    PyErr_SetString(PyExc_ValueError, "the keys and the values differ in number");
    return false;
}

static keyless_status read_batches(void *context, keyless_builder *builder, keyless_error *error) {
    const building *build = context;
    addition adding = {.builder = builder};
    const PyGILState_STATE gil = PyGILState_Ensure();
    PyObject *batches = PyErr_Occurred() ? NULL : PyObject_CallNoArgs(build->read);
    bool ok = batches;
    for (PyObject *batch; ok && (batch = PyIter_Next(batches)); Py_DECREF(batch))
        ok = parse_batch(batch, &adding) && (adding.are_sequences && build->options.kmer_length
                                                 ? add_sequences(&adding, &build->options)
                                                 : add_records(&adding, adding.keys->count, build->options.threads));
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

static PyObject *build_table(PyObject *module, PyObject *args) {
    (void)module;
    building build;
    PyObject *classes;
    const char *path;
    column *keys, *values;
    if (!PyArg_ParseTuple(args, "OO&O&yO&O&", &classes, to_settings, &build, to_source, &build, &path, to_column, &keys,
                          to_column, &values))
        return NULL;
    // The library needs less time and memory for whole arrays than for batches.
    const void *whole_keys = keys && !*path ? plain_items(keys) : NULL;
    const uint64_t *whole_values =
        keys && values && values->count == keys->count && !is_string(values->wanted) ? plain_items(values) : NULL;
    const bool is_whole = whole_keys && (!values || whole_values);
    keyless_table *handle = NULL;
    keyless_error error;
    PyThreadState *state = PyEval_SaveThread();
    if (is_whole && is_string(keys->wanted))
        keyless_build_bytes(&build.options, whole_keys, whole_values, keys->count, &handle, &error);
    else if (is_whole)
        keyless_build_u64(&build.options, whole_keys, whole_values, keys->count, &handle, &error);
    else if (!*path)
        keyless_build(&build.options, &build.source, &(keyless_output){.table = &handle}, &error);
    else if (!keyless_build(&build.options, &build.source, &(keyless_output){.path = path}, &error))
        keyless_open(path, KEYLESS_NO_VERIFY, &handle, &error);
    PyEval_RestoreThread(state);
    return wrap_table(classes, handle, &error);
}

static PyObject *import_bbhash(PyObject *module, PyObject *args) {
    (void)module;
    building build = {0};
    PyObject *classes;
    const char *data;
    Py_ssize_t size;
    if (!PyArg_ParseTuple(args, "Oy#O&", &classes, &data, &size, to_source, &build)) return NULL;
    keyless_table *handle = NULL;
    keyless_error error;
    PyThreadState *state = PyEval_SaveThread();
    keyless_import_bbhash(data, (size_t)size, &build.source, &handle, &error);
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

// Look-ups of many keys, into arrays that the package has made.
#include "queries.h"
#include "reads.h"
#include "sequences.h"
#include "slices.h"

#include <stdatomic.h>

// The queries are keys, or else the windows of a sequence or of reads.
typedef struct look_ups {
    table *table;
    queries keys;
    keyless_bytes sequence;
    Py_buffer offsets;       // for reads: where each one's answers start, and where the last one's end
    Py_buffer values, found; // either may be empty
    uint64_t missing;        // the value for an absent key
    _Atomic bool has_absent;
    first_error failure;
} look_ups;

static bool has_room(const Py_buffer *output, size_t count) {
    return !output->obj || (size_t)output->len == count * (size_t)output->itemsize;
}

// The array's dtype holds every value, so nothing is lost.
static void store_narrow(const look_ups *self, const uint64_t *restrict words, size_t at, size_t count) {
    void *restrict values = self->values.buf;
    if (self->table->value_type == ITEM_FLOAT) {
        for (size_t i = 0; i < count; i++) {
            double number;
            memcpy(&number, words + i, sizeof number);
            ((float *)values)[at + i] = (float)number;
        }
    } else {
        const size_t size = (size_t)self->values.itemsize;
        narrow_words(words, count, size, (char *)values + at * size);
    }
}

// The queries are the windows of `letters`, or if that is NULL, the keys from `at` on.
static void answer_block(look_ups *self, const char *letters, size_t at, size_t count, query_blocks *room,
                         keyless_error *error) {
    uint64_t own_values[BLOCK];
    bool own_found[BLOCK];
    const bool is_narrow = self->values.obj && self->values.itemsize < (Py_ssize_t)sizeof(uint64_t);
    uint64_t *values = !self->values.obj ? NULL : is_narrow ? own_values : (uint64_t *)self->values.buf + at;
    bool *found = self->found.obj ? (bool *)self->found.buf + at : own_found;
    if (!self->found.obj && !letters && answers_every_key(&self->keys)) found = NULL;
    if (letters)
        keyless_get_kmers(self->table->handle, letters, count + self->table->info->kmer_length - 1, values, found,
                          NULL);
    else
        look_up_keys(&self->keys, at, count, room, values, found, error);
    if (error->status) return;
    if (values && found && memchr(found, false, count)) {
        const uint64_t missing = self->missing;
        if (!self->has_absent) self->has_absent = true;
        for (size_t i = 0; i < count; i++) values[i] ^= (values[i] ^ missing) & ((uint64_t)found[i] - 1);
    }
    if (is_narrow) store_narrow(self, values, at, count);
}

static bool answer_slice(void *context, size_t begin, size_t end) {
    look_ups *self = context;
    query_blocks room = {0};
    keyless_error error;
    error.status = KEYLESS_OK;
    for (size_t at = begin; !error.status && at < end; at += BLOCK) {
        const char *letters = self->sequence.data ? (const char *)self->sequence.data + at : NULL;
        answer_block(self, letters, at, least(BLOCK, end - at), &room, &error);
    }
    free_query_blocks(&room);
    return note_error(&self->failure, &error);
}

// Answers every query, and releases the buffers.
static PyObject *answer_all(look_ups *self, size_t count, unsigned threads) {
    bool ok = has_room(&self->values, count) && has_room(&self->found, count);
    if (ok)
        ok = run_slices(answer_slice, self, count, threads, guard_of(self->table));
    else
        PyErr_SetString(PyExc_RuntimeError, "the keys changed in number during the call");
    PyBuffer_Release(&self->values);
    PyBuffer_Release(&self->found);
    free_runs(&self->keys.keys);
    return ok ? PyBool_FromLong(!self->has_absent) : raise_query_error(&self->failure.error);
}

static PyObject *look_up_columns(PyObject *Py_UNUSED(module), PyObject *args) {
    look_ups work = {0};
    unsigned threads;
    int is_strict;
    if (!PyArg_ParseTuple(args, "O!O&O&O&KIpK", table_type, &work.table, to_key_runs, &work.keys.keys, to_output,
                          &work.values, to_output, &work.found, &work.missing, &threads, &is_strict,
                          &work.keys.first_position))
        return NULL;
    work.keys.table = work.table;
    work.keys.is_strict = is_strict;
    return answer_all(&work, work.keys.keys.rows, threads);
}

static size_t windows_in(const table *self, keyless_bytes sequence) {
    return sequence.size - least(sequence.size, (size_t)self->info->kmer_length - 1);
}

static PyObject *look_up_kmers(PyObject *Py_UNUSED(module), PyObject *args) {
    look_ups work = {0};
    unsigned threads;
    if (!PyArg_ParseTuple(args, "O!O&O&O&KI", table_type, &work.table, to_bytes, &work.sequence, to_output,
                          &work.values, to_output, &work.found, &work.missing, &threads))
        return NULL;
    return answer_all(&work, windows_in(work.table, work.sequence), threads);
}

static void answer_reads(void *context, const keyless_bytes *reads, size_t at, size_t count, keyless_error *error) {
    look_ups *self = context;
    const uint64_t *offsets = (const uint64_t *)self->offsets.buf + at;
    for (size_t i = 0; i < count; i++) {
        const size_t windows = windows_in(self->table, reads[i]);
        if (windows != offsets[i + 1] - offsets[i]) {
            *error = (keyless_error){KEYLESS_ERROR_ARGUMENT, .message = "a read changed during the call; pass a copy"};
            return;
        }
        for (size_t done = 0; done < windows; done += BLOCK)
            answer_block(self, (const char *)reads[i].data + done, offsets[i] + done, least(BLOCK, windows - done),
                         NULL, error);
    }
}

static PyObject *look_up_reads(PyObject *Py_UNUSED(module), PyObject *args) {
    look_ups work = {0};
    reads_job job = {.task = answer_reads, .context = &work};
    if (!PyArg_ParseTuple(args, "O!O&y*O&O&KI", table_type, &work.table, to_run, &job.reads, &work.offsets, to_output,
                          &work.values, to_output, &work.found, &work.missing, &job.threads))
        return NULL;
    const bool ok = for_each_read(&job, guard_of(work.table));
    PyBuffer_Release(&work.offsets);
    PyBuffer_Release(&work.values);
    PyBuffer_Release(&work.found);
    return ok ? PyBool_FromLong(!work.has_absent) : NULL;
}

// A call that gives one answer for each read.
typedef struct read_answers {
    table *table;
    Py_buffer answers;
    unsigned min_match;
} read_answers;

static PyObject *answer_each_read(read_answers *self, reads_job *job) {
    const bool ok = for_each_read(job, guard_of(self->table));
    PyBuffer_Release(&self->answers);
    return ok ? Py_NewRef(Py_None) : NULL;
}

static void count_block(void *context, const keyless_bytes *reads, size_t at, size_t count,
                        keyless_error *Py_UNUSED(error)) {
    const read_answers *self = context;
    uint64_t *windows = self->answers.buf;
    for (size_t i = 0; i < count; i++) windows[at + i] = windows_in(self->table, reads[i]);
}

static PyObject *count_windows(PyObject *Py_UNUSED(module), PyObject *args) {
    read_answers work = {0};
    reads_job job = {.task = count_block, .context = &work};
    if (!PyArg_ParseTuple(args, "O!O&w*IpK", table_type, &work.table, to_run, &job.reads, &work.answers, &job.threads,
                          &job.is_strict, &job.first_position))
        return NULL;
    return answer_each_read(&work, &job);
}

static void match_block(void *context, const keyless_bytes *reads, size_t at, size_t count, keyless_error *error) {
    const read_answers *self = context;
    keyless_match_reads(self->table->handle, reads, count, self->min_match, (bool *)self->answers.buf + at, error);
}

static PyObject *match_reads(PyObject *Py_UNUSED(module), PyObject *args) {
    read_answers work = {0};
    reads_job job = {.task = match_block, .context = &work};
    if (!PyArg_ParseTuple(args, "O!O&w*IIpK", table_type, &work.table, to_run, &job.reads, &work.answers,
                          &work.min_match, &job.threads, &job.is_strict, &job.first_position))
        return NULL;
    return answer_each_read(&work, &job);
}

typedef struct examination {
    keyless_bytes sequence;
    int is_strict;
    atomic_uint form;
    first_error failure;
} examination;

static bool examine_slice(void *context, size_t begin, size_t end) {
    examination *self = context;
    keyless_error error;
    error.status = KEYLESS_OK;
    const unsigned form =
        examine_sequence((keyless_bytes){(const char *)self->sequence.data + begin, end - begin}, &error);
    if (form) atomic_fetch_or(&self->form, form);
    return !self->is_strict || note_error(&self->failure, &error);
}

static PyObject *is_wrapped(PyObject *Py_UNUSED(module), PyObject *args) {
    examination work = {0};
    unsigned threads;
    if (!PyArg_ParseTuple(args, "O&Ip", to_bytes, &work.sequence, &threads, &work.is_strict)) return NULL;
    if (!run_slices(examine_slice, &work, work.sequence.size, threads, NULL)) return raise_error(&work.failure.error);
    return PyBool_FromLong(work.form & SEQUENCE_WRAPPED);
}

static PyObject *value_objects(PyObject *Py_UNUSED(module), PyObject *args) {
    table *self;
    Py_buffer values;
    if (!PyArg_ParseTuple(args, "O!y*", table_type, &self, &values)) return NULL;
    const Py_ssize_t count = values.len / (Py_ssize_t)sizeof(uint64_t);
    PyObject *list = PyList_New(count);
    for (Py_ssize_t i = 0; list && i < count; i++) {
        PyObject *value = value_object(self, ((const uint64_t *)values.buf)[i]);
        if (!value || PyList_SetItem(list, i, value) < 0) Py_CLEAR(list);
    }
    PyBuffer_Release(&values);
    return list;
}

static PyObject *require_membership(PyObject *Py_UNUSED(module), PyObject *args) {
    table *self;
    if (!PyArg_ParseTuple(args, "O!", table_type, &self)) return NULL;
    return check_membership(self) ? Py_NewRef(Py_None) : NULL;
}

static PyObject *require_default(PyObject *Py_UNUSED(module), PyObject *args) {
    table *self;
    int is_strict;
    if (!PyArg_ParseTuple(args, "O!p", table_type, &self, &is_strict)) return NULL;
    return check_default(self, is_strict) ? Py_NewRef(Py_None) : NULL;
}

bool add_batches(PyObject *module) {
    static PyMethodDef functions[] = {
        {"check_membership", require_membership, METH_VARARGS, NULL},
        {"check_default", require_default, METH_VARARGS, NULL},
        {"look_up_columns", look_up_columns, METH_VARARGS, NULL},
        {"look_up_kmers", look_up_kmers, METH_VARARGS, NULL},
        {"look_up_reads", look_up_reads, METH_VARARGS, NULL},
        {"count_windows", count_windows, METH_VARARGS, NULL},
        {"match_reads", match_reads, METH_VARARGS, NULL},
        {"is_wrapped", is_wrapped, METH_VARARGS, NULL},
        {"value_objects", value_objects, METH_VARARGS, NULL},
        {0},
    };
    if (PyModule_AddIntConstant(module, "LONGEST_MATCH", KEYLESS_LONGEST_MATCH) < 0) return false;
    return PyModule_AddFunctions(module, functions) == 0;
}

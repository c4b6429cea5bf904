// Look-ups of many keys, into arrays that the package has made.
#include "column.h"
#include "table.h"

// A converter for "O&". None leaves the buffer empty.
static int to_output(PyObject *object, void *buffer) {
    if (!object) PyBuffer_Release(buffer);
    if (!object || object == Py_None) return true;
    return PyObject_GetBuffer(object, buffer, PyBUF_WRITABLE) == 0 ? Py_CLEANUP_SUPPORTED : 0;
}

static bool check_room(const Py_buffer *values, const Py_buffer *found, size_t count) {
    if ((!values->obj || (size_t)values->len == count * sizeof(uint64_t)) &&
        (!found->obj || (size_t)found->len == count))
        return true;
    PyErr_SetString(PyExc_RuntimeError, "the keys changed in number during the call");
    return false;
}

typedef struct batch {
    const keyless_table *table;
    const column *keys;
    uint64_t *values; // NULL for membership, which goes to `found`
    bool *found;
    uint64_t missing; // the value for an absent key
    _Atomic bool has_absent;
    first_error failure;
} batch;

static void answer_block(batch *self, const void *keys, size_t at, size_t count) {
    const bool strings = is_string(self->keys->wanted);
    bool own[BLOCK], *found = self->found ? self->found + at : own;
    if (!self->values) {
        strings ? keyless_contains_many_bytes(self->table, keys, count, found)
                : keyless_contains_many_u64(self->table, keys, count, found);
        return;
    }
    uint64_t *values = self->values + at;
    const keyless_info *info = keyless_describe(self->table);
    if (!info->check_bits && info->keys && info->key_type <= KEYLESS_KEY_INT && info->kind == KEYLESS_MPHF &&
        !self->found)
        found = NULL; // no key is absent
    strings ? keyless_get_many_bytes(self->table, keys, count, values, found)
            : keyless_get_many_u64(self->table, keys, count, values, found);
    if (!found || !memchr(found, false, count)) return;
    if (!self->has_absent) self->has_absent = true;
    for (size_t i = 0; i < count; i++) values[i] ^= (values[i] ^ self->missing) & ((uint64_t)found[i] - 1);
}

static bool answer_slice(void *context, size_t begin, size_t end) {
    batch *self = context;
    block into;
    into.text = NULL;
    keyless_error error;
    error.status = KEYLESS_OK;
    for (size_t at = begin; !error.status && at < end; at += BLOCK) {
        const size_t count = least(BLOCK, end - at);
        const void *keys = read_block(self->keys, at, count, &into, &error);
        if (keys) answer_block(self, keys, at, count);
    }
    free(into.text);
    return note_error(&self->failure, &error);
}

static PyObject *look_up_column(PyObject *module, PyObject *args) {
    (void)module;
    table *self;
    column *keys;
    Py_buffer values = {0}, found = {0};
    unsigned threads;
    batch work = {0};
    if (!PyArg_ParseTuple(args, "O!O!O&O&KI", table_type, &self, column_type, &keys, to_output, &values, to_output,
                          &found, &work.missing, &threads))
        return NULL;
    work.table = self->handle;
    work.keys = keys;
    work.values = values.buf;
    work.found = found.buf;
    bool ok = check_room(&values, &found, keys->count);
    if (ok) {
        const bool may_release = begin_reading(self);
        ok = run_slices(answer_slice, &work, keys->count, threads, !may_release);
        end_reading(self, may_release);
    }
    PyBuffer_Release(&values);
    PyBuffer_Release(&found);
    return ok ? PyBool_FromLong(!work.has_absent) : raise_error(&work.failure.error);
}

typedef struct windows {
    const keyless_table *table;
    const char *sequence;
    size_t overlap;
    uint64_t *values;
    bool *found;
} windows;

static bool answer_windows(void *context, size_t begin, size_t end) {
    const windows *self = context;
    if (begin < end)
        keyless_get_kmers(self->table, self->sequence + begin, end - begin + self->overlap,
                          self->values ? self->values + begin : NULL, self->found + begin, NULL);
    return true;
}

static PyObject *look_up_kmers(PyObject *module, PyObject *args) {
    (void)module;
    table *self;
    const char *sequence;
    Py_ssize_t size;
    Py_buffer values = {0}, found = {0};
    unsigned threads;
    if (!PyArg_ParseTuple(args, "O!y#O&w*I", table_type, &self, &sequence, &size, to_output, &values, &found, &threads))
        return NULL;
    windows work = {self->handle, sequence, (size_t)self->info->kmer_length - 1, values.buf, found.buf};
    const size_t count = (size_t)size - least((size_t)size, work.overlap);
    bool ok = check_room(&values, &found, count);
    if (ok) {
        const bool may_release = begin_reading(self);
        ok = run_slices(answer_windows, &work, count, threads, !may_release);
        end_reading(self, may_release);
    }
    PyBuffer_Release(&values);
    PyBuffer_Release(&found);
    return ok ? Py_NewRef(Py_None) : NULL;
}

static PyObject *value_objects(PyObject *module, PyObject *args) {
    (void)module;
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

static PyObject *require_membership(PyObject *module, PyObject *args) {
    (void)module;
    table *self;
    return PyArg_ParseTuple(args, "O!", table_type, &self) && check_membership(self) ? Py_NewRef(Py_None) : NULL;
}

bool add_batches(PyObject *module) {
    static PyMethodDef functions[] = {
        {"check_membership", require_membership, METH_VARARGS, NULL},
        {"look_up_column", look_up_column, METH_VARARGS, NULL},
        {"look_up_kmers", look_up_kmers, METH_VARARGS, NULL},
        {"value_objects", value_objects, METH_VARARGS, NULL},
        {0},
    };
    return PyModule_AddFunctions(module, functions) == 0;
}

// Tables to and from files and bytes.
#include "table.h"

static PyObject *open_table(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *classes, *path;
    int verify, in_memory;
    if (!PyArg_ParseTuple(args, "OO&pp", &classes, PyUnicode_FSConverter, &path, &verify, &in_memory)) return NULL;
    keyless_table *handle = NULL;
    keyless_error error;
    const char *name = PyBytes_AsString(path);
    PyThreadState *state = PyEval_SaveThread();
    (in_memory ? keyless_load : keyless_open)(name, verify ? 0 : KEYLESS_NO_VERIFY, &handle, &error);
    PyEval_RestoreThread(state);
    Py_DECREF(path);
    return wrap_table(classes, handle, &error);
}

static PyObject *copy_table(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *classes;
    Py_buffer data;
    int verify;
    if (!PyArg_ParseTuple(args, "Oy*p", &classes, &data, &verify)) return NULL;
    keyless_table *handle = NULL;
    keyless_error error;
    PyThreadState *state = PyEval_SaveThread();
    keyless_copy(data.buf, (size_t)data.len, verify ? 0 : KEYLESS_NO_VERIFY, &handle, &error);
    PyEval_RestoreThread(state);
    PyBuffer_Release(&data);
    return wrap_table(classes, handle, &error);
}

// A table's bytes on their way to a path or to a buffer.
typedef struct transfer {
    const keyless_table *table;
    char *target;
    keyless_error error;
} transfer;

static void save(void *context) {
    transfer *self = context;
    keyless_save(self->table, self->target, &self->error);
}

static void serialize(void *context) {
    const transfer *self = context;
    keyless_serialize(self->table, self->target);
}

static PyObject *save_table(PyObject *Py_UNUSED(module), PyObject *args) {
    table *self;
    PyObject *path;
    if (!PyArg_ParseTuple(args, "O!O&", table_type, &self, PyUnicode_FSConverter, &path)) return NULL;
    transfer work = {self->handle, .target = PyBytes_AsString(path)};
    run_guarded(guard_of(self), save, &work, true);
    Py_DECREF(path);
    return work.error.status ? raise_error(&work.error) : Py_NewRef(Py_None);
}

static PyObject *serialize_table(PyObject *Py_UNUSED(module), PyObject *args) {
    table *self;
    if (!PyArg_ParseTuple(args, "O!", table_type, &self)) return NULL;
    PyObject *bytes = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)keyless_size_bytes(self->handle));
    if (bytes)
        run_guarded(guard_of(self), serialize, &(transfer){self->handle, .target = PyBytes_AsString(bytes)}, false);
    return bytes;
}

bool add_files(PyObject *module) {
    static PyMethodDef functions[] = {
        {"open_table", open_table, METH_VARARGS, NULL},
        {"copy_table", copy_table, METH_VARARGS, NULL},
        {"save_table", save_table, METH_VARARGS, NULL},
        {"serialize_table", serialize_table, METH_VARARGS, NULL},
        {0},
    };
    return PyModule_AddFunctions(module, functions) == 0;
}

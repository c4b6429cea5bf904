// Updates, each in two steps: from the package's batches to a patch, and from a patch to a new table.
#include "building.h"
#include "table.h"

#include <errno.h>

static PyObject *make_patch(PyObject *Py_UNUSED(module), PyObject *args) {
    const table *self;
    building build;
    if (!PyArg_ParseTuple(args, "O!O&O&O", table_type, &self, to_building, &build, to_source, &build, &build.progress))
        return NULL;
    keyless_bytes patch;
    keyless_error error;
    PyThreadState *state = PyEval_SaveThread();
    const keyless_status status = keyless_make_patch(self->handle, &build.options, &build.source, &patch, &error);
    PyEval_RestoreThread(state);
    PyObject *result = status || PyErr_Occurred() ? raise_error(&error) : from_bytes(patch);
    keyless_free_patch(patch);
    return result;
}

static keyless_status read_nothing(void *Py_UNUSED(context), keyless_builder *Py_UNUSED(builder),
                                   keyless_error *Py_UNUSED(error)) {
    return KEYLESS_OK;
}

// Checks that two tables are the same. A patch with no changes holds only its table's size and checksum, so this
// compares two of those.
static keyless_status check_same(const keyless_table *own, const keyless_table *found, const char *path,
                                 keyless_error *error) {
    const keyless_source nothing = {.read = read_nothing};
    const keyless_options options = {.size = sizeof options, .threads = 1};
    keyless_bytes left = {0}, right = {0};
    const bool is_same_kind = keyless_describe(own)->kind == keyless_describe(found)->kind;
    keyless_status status = keyless_make_patch(own, &options, &nothing, &left, error);
    if (!status && is_same_kind) status = keyless_make_patch(found, &options, &nothing, &right, error);
    if (!status && (!is_same_kind || left.size != right.size || memcmp(left.data, right.data, left.size) != 0)) {
        *error = (keyless_error){.status = status = KEYLESS_ERROR_PATCH};
        (void)snprintf(error->message, sizeof error->message,
                       "%s has changed or holds another table, so it was left alone; open it again and update that "
                       "table, or to overwrite it, leave out output and call save()",
                       path);
    }
    keyless_free_patch(left);
    keyless_free_patch(right);
    return status;
}

// The file's lock is held from the check to the replacement, so no other writer's change can come between them.
static keyless_status replace_own_file(const keyless_table *own, const keyless_options *options, keyless_bytes patch,
                                       keyless_output *output, keyless_error *error) {
    keyless_table *locked;
    keyless_status status = keyless_open(output->path, KEYLESS_LOCK | KEYLESS_NO_VERIFY, &locked, error);
    if (status) return status;
    status = check_same(own, locked, output->path, error);
    if (!status) status = keyless_apply_patch(locked, options, patch, output, error);
    keyless_free(locked);
    return status;
}

static PyObject *apply_patch(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *classes;
    const table *self;
    building build;
    keyless_bytes patch;
    const char *path;
    int is_taken;
    if (!PyArg_ParseTuple(args, "OO!O&O&Oyp", &classes, table_type, &self, to_building, &build, to_bytes, &patch,
                          &build.progress, &path, &is_taken))
        return NULL;
    keyless_table *handle = NULL;
    keyless_output output = {.table = &handle, .path = *path ? path : NULL};
    keyless_error error;
    keyless_status status;
    do { // A signal ends the wait for the lock, which goes on unless the handler raises.
        PyThreadState *state = PyEval_SaveThread();
        status =
            (is_taken ? replace_own_file : keyless_apply_patch)(self->handle, &build.options, patch, &output, &error);
        PyEval_RestoreThread(state);
    } while (status == KEYLESS_ERROR_IO && error.system_error == EINTR && !PyErr_Occurred() && !PyErr_CheckSignals());
    return wrap_table(classes, handle, &error);
}

bool add_updates(PyObject *module) {
    static PyMethodDef functions[] = {
        {"make_patch", make_patch, METH_VARARGS, NULL},
        {"apply_patch", apply_patch, METH_VARARGS, NULL},
        {0},
    };
    return PyModule_AddFunctions(module, functions) == 0;
}

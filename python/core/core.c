#include "core.h"

#include <sys/mman.h>
#include <time.h>

static PyObject *own_exception(const char *name) {
    PyObject *errors = PyImport_ImportModule("keyless._errors");
    if (!errors) return NULL;
    PyObject *type = PyObject_GetAttrString(errors, name);
    Py_DECREF(errors);
    return type;
}

static PyObject *exception_type(keyless_status status) {
    switch (status) {
    case KEYLESS_ERROR_MEMORY: return Py_NewRef(PyExc_MemoryError);
    case KEYLESS_ERROR_IO: return Py_NewRef(PyExc_OSError);
    case KEYLESS_ERROR_RANGE: return Py_NewRef(PyExc_OverflowError);
    case KEYLESS_ERROR_FORMAT: return own_exception("FormatError");
    case KEYLESS_ERROR_DUPLICATE: return own_exception("DuplicateKeyError");
    case KEYLESS_ERROR_PATCH: return own_exception("ConflictError");
    case KEYLESS_ERROR_LIMIT: return own_exception("LimitError");
    default: return Py_NewRef(PyExc_ValueError);
    }
}

PyObject *decode_message(const char *text) { return PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "replace"); }

// Takes over the reference to the value, which is NULL if it could not be made.
static bool set_attribute(PyObject *object, const char *name, PyObject *value) {
    const bool ok = value && PyObject_SetAttrString(object, name, value) == 0;
    Py_XDECREF(value);
    return ok;
}

// `_key` is for the callers that word a failure about one key themselves.
static bool describe_key(PyObject *exception, const keyless_error *error) {
    if (error->key[0] && !set_attribute(exception, "_key", decode_message(error->key))) return false;
    if (error->status != KEYLESS_ERROR_DUPLICATE || error->places[1] == KEYLESS_UNKNOWN_PLACE) return true;
    return set_attribute(exception, "positions", Py_BuildValue("KK", error->places[0], error->places[1]));
}

PyObject *raise_error(const keyless_error *error) {
    if (PyErr_Occurred()) return NULL;
    PyObject *type = exception_type(error->status);
    if (!type) return NULL;
    PyObject *exception = error->status == KEYLESS_ERROR_IO && error->system_error
                              ? PyObject_CallFunction(type, "iN", error->system_error, decode_message(error->message))
                              : PyObject_CallFunction(type, "N", decode_message(error->message));
    if (exception && describe_key(exception, error)) PyErr_SetObject((PyObject *)Py_TYPE(exception), exception);
    Py_XDECREF(exception);
    Py_DECREF(type);
    return NULL;
}

PyObject *raise_query_error(const keyless_error *error) {
    if (PyErr_Occurred() || error->status != KEYLESS_ERROR_ARGUMENT) return raise_error(error);
    return PyErr_Format(PyExc_TypeError, "%s", error->message);
}

PyTypeObject *add_type(PyObject *module, PyType_Spec *spec, PyTypeObject *base) {
    spec->flags |= Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION | Py_TPFLAGS_IMMUTABLETYPE;
    PyTypeObject *type = (PyTypeObject *)PyType_FromSpecWithBases(spec, (PyObject *)base);
    return type && PyModule_AddType(module, type) == 0 ? type : NULL;
}

void free_instance(PyObject *self) {
    PyTypeObject *type = Py_TYPE(self);
    ((freefunc)PyType_GetSlot(type, Py_tp_free))(self);
    Py_DECREF(type);
}

int to_bytes(PyObject *object, void *result) {
    const char *data = PyBytes_AsString(object);
    if (data) *(keyless_bytes *)result = (keyless_bytes){data, (size_t)PyBytes_Size(object)};
    return data != NULL;
}

PyObject *from_bytes(keyless_bytes bytes) { return PyBytes_FromStringAndSize(bytes.data, (Py_ssize_t)bytes.size); }

int to_output(PyObject *object, void *buffer) {
    if (!object) PyBuffer_Release(buffer);
    if (!object || object == Py_None) return true;
    return PyObject_GetBuffer(object, buffer, PyBUF_WRITABLE) == 0 ? Py_CLEANUP_SUPPORTED : 0;
}

void *allocate_large(size_t size) {
    enum { CACHE_LINE = 64, HUGE_PAGE = 2 << 20 };
    const bool is_large = size >= (size_t)2 * HUGE_PAGE;
    void *memory;
    if (posix_memalign(&memory, is_large ? HUGE_PAGE : CACHE_LINE, size + 1) != 0) return NULL;
#ifdef MADV_HUGEPAGE
    if (is_large) (void)madvise(memory, size, MADV_HUGEPAGE);
#endif
    return memory;
}

double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

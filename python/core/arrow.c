// Columns over Arrow's arrays and streams, through its C data interface. The three structures are fixed by that
// interface.
#include "column.h"

typedef struct arrow_schema {
    const char *format, *name, *metadata;
    int64_t flags, n_children;
    struct arrow_schema **children, *dictionary;
    void (*release)(struct arrow_schema *);
    void *private_data;
} arrow_schema;

typedef struct arrow_array {
    int64_t length, null_count, offset, n_buffers, n_children;
    const void **buffers;
    struct arrow_array **children, *dictionary;
    void (*release)(struct arrow_array *);
    void *private_data;
} arrow_array;

typedef struct arrow_stream {
    int (*get_schema)(struct arrow_stream *, arrow_schema *);
    int (*get_next)(struct arrow_stream *, arrow_array *);
    const char *(*get_last_error)(struct arrow_stream *);
    void (*release)(struct arrow_stream *);
    void *private_data;
} arrow_stream;

static bool is_null(const arrow_array *array, size_t at) {
    const uint8_t *valid = array->buffers[0];
    return array->null_count && valid && !(valid[at / 8] >> at % 8 & 1);
}

static bool fail_null(void) {
    PyErr_SetString(PyExc_ValueError, "the Arrow data has a null; drop or fill the nulls first");
    return false;
}

static bool check_no_nulls(const arrow_array *array, size_t first, size_t count) {
    for (size_t at = first; array->null_count && at < first + count; at++)
        if (is_null(array, at)) return fail_null();
    return true;
}

static bool view_items(const char *format, const arrow_array *array, size_t first, item_view *view) {
    static const char integers[] = "cCsSiIlL";
    const char letter = format[0], *integer = strchr(integers, letter);
    const bool is_short = letter && !format[1];
    if (is_short && (integer || letter == 'f' || letter == 'g')) {
        const size_t width = integer ? (size_t)1 << (integer - integers) / 2 : letter == 'f' ? 4 : 8;
        const item_sort sort = !integer ? SORT_FLOAT : (integer - integers) % 2 ? SORT_UINT : SORT_INT;
        *view = view_of_numbers(sort, NULL, width, (ptrdiff_t)width);
    } else if (is_short && letter == 'b') {
        *view = (item_view){.layout = LAYOUT_BITS, .sort = SORT_UINT};
    } else if (is_short && strchr("uUzZ", letter)) {
        const bool is_large = letter == 'U' || letter == 'Z';
        *view = (item_view){is_large ? LAYOUT_OFFSETS_64 : LAYOUT_OFFSETS_32,
                            letter == 'u' || letter == 'U' ? SORT_TEXT : SORT_BYTES, .stride = is_large ? 8 : 4};
    } else if (!strcmp(format, "vu") || !strcmp(format, "vz")) {
        *view = (item_view){LAYOUT_VIEWS, format[1] == 'u' ? SORT_TEXT : SORT_BYTES, .stride = 16};
    } else if (letter == 'w') {
        const long width = strtol(format + 2, NULL, 10);
        *view = (item_view){LAYOUT_FIXED, SORT_BYTES, .stride = width, .width = (size_t)width};
    } else {
        PyErr_Format(PyExc_TypeError, "expected Arrow integers, floats, strings or binary, not the type coded \"%s\"",
                     format);
        return false;
    }
    view->data = array->buffers[1];
    view->buffers = array->buffers + 2;
    view->first = first;
    return true;
}

// A dictionary may hold a null that no item uses.
static bool check_entries(const column *self, const arrow_array *dictionary) {
    const column indexes = {.count = self->count, .items = self->indexes};
    block into;
    for (size_t begin = 0; dictionary->null_count && begin < self->count; begin += BLOCK) {
        const size_t count = least(BLOCK, self->count - begin);
        const uint64_t *entries = read_block(&indexes, begin, count, &into, NULL);
        for (size_t i = 0; i < count; i++)
            if (is_null(dictionary, self->items.first + entries[i])) return fail_null();
    }
    return true;
}

static PyObject *new_arrow_column(PyObject *owner, const arrow_schema *schema, const arrow_array *array, size_t skipped,
                                  size_t count) {
    const arrow_schema *entries = schema->dictionary;
    if (entries && entries->dictionary)
        return PyErr_Format(PyExc_TypeError, "the Arrow data is a dictionary of a dictionary; decode it first");
    column *self = new_column(owner, count);
    if (!self) return NULL;
    const size_t first = (size_t)array->offset + skipped;
    const arrow_array *dictionary = array->dictionary;
    self->is_indexed = entries;
    if (view_items(schema->format, array, first, self->is_indexed ? &self->indexes : &self->items) &&
        check_no_nulls(array, first, count) &&
        (!entries || (view_items(entries->format, dictionary, (size_t)dictionary->offset, &self->items) &&
                      check_entries(self, dictionary))))
        return (PyObject *)self;
    Py_DECREF(self);
    return NULL;
}

// A column for each field of a record batch, or one for any other array.
static PyObject *new_arrow_columns(PyObject *owner, const arrow_schema *schema) {
    const arrow_array *array = PyCapsule_GetPointer(owner, "arrow_array");
    if (!array) return NULL;
    const size_t first = (size_t)array->offset, count = (size_t)array->length;
    if (strcmp(schema->format, "+s") != 0)
        return Py_BuildValue("[N]", new_arrow_column(owner, schema, array, 0, count));
    PyObject *columns = check_no_nulls(array, first, count) ? PyList_New(schema->n_children) : NULL;
    for (Py_ssize_t i = 0; columns && i < schema->n_children; i++) {
        PyObject *field = new_arrow_column(owner, schema->children[i], array->children[i], first, count);
        if (!field || PyList_SetItem(columns, i, field) < 0) Py_CLEAR(columns);
    }
    return columns;
}

static PyObject *columns_of_arrow(PyObject *module, PyObject *args) {
    (void)module;
    PyObject *described, *array;
    const arrow_schema *schema =
        PyArg_ParseTuple(args, "OO", &described, &array) ? PyCapsule_GetPointer(described, "arrow_schema") : NULL;
    return schema ? new_arrow_columns(array, schema) : NULL;
}

// The producer's release may run Python code, which must not find an exception pending.
static void release_array(PyObject *capsule) {
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    arrow_array *array = PyCapsule_GetPointer(capsule, "arrow_array");
    if (array->release) array->release(array);
    free(array);
    PyErr_Restore(type, value, traceback);
}

static PyObject *next_in_stream(PyObject *module, PyObject *capsule) {
    (void)module;
    arrow_stream *stream = PyCapsule_GetPointer(capsule, "arrow_array_stream");
    if (!stream) return NULL;
    if (!stream->release) return PyErr_Format(PyExc_ValueError, "the Arrow stream has been read already");
    arrow_array *array = calloc(1, sizeof *array);
    if (!array) return PyErr_NoMemory();
    PyObject *owner = PyCapsule_New(array, "arrow_array", release_array);
    if (!owner) {
        free(array);
        return NULL;
    }
    arrow_schema schema = {0};
    PyThreadState *state = PyEval_SaveThread();
    const bool failed = stream->get_schema(stream, &schema) || stream->get_next(stream, array);
    PyEval_RestoreThread(state);
    const char *why = failed ? stream->get_last_error(stream) : NULL;
    PyObject *columns = failed
                            ? PyErr_Format(PyExc_OSError, "cannot read the Arrow stream: %s", why ? why : "it failed")
                        : array->release ? new_arrow_columns(owner, &schema)
                                         : Py_NewRef(Py_None);
    if (schema.release) schema.release(&schema);
    Py_DECREF(owner);
    return columns;
}

bool add_arrow(PyObject *module) {
    static PyMethodDef functions[] = {
        {"columns_of_arrow", columns_of_arrow, METH_VARARGS, NULL},
        {"next_in_stream", next_in_stream, METH_O, NULL},
        {0},
    };
    return PyModule_AddFunctions(module, functions) == 0;
}

// Columns over Arrow's arrays and streams, through its C data interface.
#include "column.h"
#include "slices.h"

// These three structures are fixed by the C data interface.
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

// Takes the outcome of a search for a null, which a signal may have cut short.
static bool check_search(bool has_no_nulls) {
    if (!has_no_nulls && !PyErr_Occurred())
        PyErr_SetString(PyExc_ValueError, "the Arrow data has a null; drop or fill the nulls first");
    return has_no_nulls;
}

typedef struct null_search {
    const arrow_array *array;
    size_t first;
    item_run indexes; // into the array, if that is a dictionary
} null_search;

static bool has_no_null_items(void *context, size_t begin, size_t end) {
    const null_search *search = context;
    for (size_t i = begin; i < end; i++)
        if (is_null(search->array, search->first + i)) return false;
    return true;
}

static bool check_no_nulls(const arrow_array *array, size_t first, size_t count) {
    if (!array->null_count) return true;
    return check_search(run_slices(has_no_null_items, &(null_search){array, .first = first}, count, 1, NULL));
}

static bool view_items(const char *format, const arrow_array *array, size_t first, item_view *view) {
    static const char integers[] = "cCsSiIlL", floats[] = "efg"; // each in the order of their widths
    const char letter = format[0], *integer = strchr(integers, letter), *real = strchr(floats, letter);
    const bool is_short = letter && !format[1];
    if (is_short && (integer || real)) {
        const size_t width = integer ? (size_t)1 << (integer - integers) / 2 : (size_t)2 << (real - floats);
        const item_type type = !integer ? ITEM_FLOAT : (integer - integers) % 2 ? ITEM_UINT : ITEM_INT;
        *view = view_of_numbers(type, NULL, width, (ptrdiff_t)width);
    } else if (is_short && letter == 'b') {
        *view = (item_view){.layout = LAYOUT_BITS, .type = ITEM_BOOL};
    } else if (is_short && strchr("uUzZ", letter)) {
        const bool is_large = letter == 'U' || letter == 'Z';
        *view = (item_view){is_large ? LAYOUT_OFFSETS_64 : LAYOUT_OFFSETS_32,
                            letter == 'u' || letter == 'U' ? ITEM_TEXT : ITEM_BYTES, .stride = is_large ? 8 : 4};
    } else if (!strcmp(format, "vu") || !strcmp(format, "vz")) {
        *view = (item_view){LAYOUT_VIEWS, format[1] == 'u' ? ITEM_TEXT : ITEM_BYTES, .stride = 16};
    } else if (letter == 'w') {
        const long width = strtol(format + 2, NULL, 10);
        *view = (item_view){LAYOUT_FIXED, ITEM_BYTES, .stride = width, .width = (size_t)width};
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

static bool has_no_null_entries(void *context, size_t begin, size_t end) {
    const null_search *search = context;
    uint64_t room[BLOCK];
    for (size_t at = begin; at < end; at += BLOCK) {
        const size_t count = least(BLOCK, end - at);
        const uint64_t *entries = read_numbers(&search->indexes, at, count, room);
        for (size_t i = 0; i < count; i++)
            if (is_null(search->array, search->first + entries[i])) return false;
    }
    return true;
}

// A dictionary may hold a null that no item uses.
static bool check_entries(const item_run *run, const arrow_array *dictionary) {
    if (!dictionary->null_count) return true;
    null_search search = {dictionary, run->items.first, {.count = run->count, .items = run->indexes}};
    return check_search(run_slices(has_no_null_entries, &search, run->count, 1, NULL));
}

static bool view_array(const arrow_schema *schema, const arrow_array *array, size_t first, item_run *run) {
    run->is_indexed = schema->dictionary;
    if (!view_items(schema->format, array, first, run->is_indexed ? &run->indexes : &run->items)) return false;
    if (!check_no_nulls(array, first, run->count)) return false;
    if (!schema->dictionary) return true;
    const arrow_array *dictionary = array->dictionary;
    if (!view_items(schema->dictionary->format, dictionary, (size_t)dictionary->offset, &run->items)) return false;
    return check_entries(run, dictionary);
}

static PyObject *new_arrow_column(PyObject *owner, const arrow_schema *schema, const arrow_array *array, size_t skipped,
                                  size_t count) {
    if (schema->dictionary && schema->dictionary->dictionary)
        return PyErr_Format(PyExc_TypeError, "the Arrow data is a dictionary of a dictionary; decode it first");
    column *self = new_column(owner, count);
    if (self && !view_array(schema, array, (size_t)array->offset + skipped, &self->run)) Py_CLEAR(self);
    return (PyObject *)self;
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

static PyObject *columns_of_arrow(PyObject *Py_UNUSED(module), PyObject *args) {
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

static PyObject *next_in_stream(PyObject *Py_UNUSED(module), PyObject *capsule) {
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

#include "options.h"

#include "column_types.h"

// The library reports these without the GIL, so they wait here for Python to ask.
typedef struct histogram {
    struct histogram_row {
        uint64_t count, keys;
    } *rows;
    size_t size, capacity;
    bool is_out_of_memory;
} histogram;

typedef struct options {
    PyObject base;
    keyless_options fields;
    keyless_report report;
    histogram histogram;
    PyObject *tmpdir, *key_columns, *value_columns, *metadata; // what `fields` points into, or NULL
} options;

static PyTypeObject *options_type;

static void add_histogram_row(void *context, uint64_t count, uint64_t keys) {
    histogram *self = context;
    if (self->size == self->capacity) {
        const size_t capacity = 2 * self->capacity + 1;
        struct histogram_row *rows = realloc(self->rows, capacity * sizeof *rows);
        if (!rows) {
            self->is_out_of_memory = true;
            return;
        }
        self->rows = rows;
        self->capacity = capacity;
    }
    self->rows[self->size++] = (struct histogram_row){count, keys};
}

static PyObject *new_options(PyObject *Py_UNUSED(module), PyObject *args) {
    keyless_kind kind;
    PyObject *tmpdir;
    int wants_histogram;
    if (!PyArg_ParseTuple(args, "iOp", &kind, &tmpdir, &wants_histogram)) return NULL;
    options *self = (options *)PyType_GenericAlloc(options_type, 0);
    if (!self) return NULL;
    self->fields = (keyless_options){.size = sizeof self->fields, .kind = kind, .report = &self->report};
    if (wants_histogram) {
        self->fields.histogram = add_histogram_row;
        self->fields.histogram_context = &self->histogram;
    }
    if (tmpdir != Py_None && !PyUnicode_FSConverter(tmpdir, &self->tmpdir)) {
        Py_DECREF(self);
        return NULL;
    }
    if (self->tmpdir && PyBytes_Size(self->tmpdir)) self->fields.tmpdir = PyBytes_AsString(self->tmpdir);
    return (PyObject *)self;
}

static void options_dealloc(options *self) {
    Py_XDECREF(self->tmpdir);
    Py_XDECREF(self->key_columns);
    Py_XDECREF(self->value_columns);
    Py_XDECREF(self->metadata);
    free((void *)self->fields.key_columns);
    free((void *)self->fields.value_columns);
    free((void *)self->fields.metadata);
    free(self->histogram.rows);
    free_instance((PyObject *)self);
}

int to_options(PyObject *object, void *result) {
    if (!Py_IS_TYPE(object, options_type)) {
        PyErr_SetString(PyExc_TypeError, "expected Options");
        return false;
    }
    *(keyless_options *)result = ((options *)object)->fields;
    return true;
}

// A keyword has underscores where the library's name has hyphens.
static PyObject *options_set(options *self, PyObject *args) {
    const char *keyword, *text;
    if (!PyArg_ParseTuple(args, "ss", &keyword, &text)) return NULL;
    char name[32] = "";
    for (size_t i = 0; keyword[i] && i + 1 < sizeof name; i++) name[i] = keyword[i] == '_' ? '-' : keyword[i];
    keyless_error error;
    if (!keyless_set_option(&self->fields, name, text, &error)) return Py_NewRef(Py_None);
    memcpy(error.message, keyword, strlen(name)); // the message starts with the name
    return raise_error(&error);
}

static PyObject *options_infer_value_type(options *self, PyObject *args) {
    static const unsigned flags[ITEM_INT_KEY + 1] = {
        [ITEM_NONE] = KEYLESS_SAW_BYTES,  [ITEM_UINT] = KEYLESS_SAW_UNSIGNED, [ITEM_INT] = KEYLESS_SAW_NEGATIVE,
        [ITEM_FLOAT] = KEYLESS_SAW_FLOAT, [ITEM_TEXT] = KEYLESS_SAW_TEXT,     [ITEM_BYTES] = KEYLESS_SAW_BYTES,
        [ITEM_STRING] = KEYLESS_SAW_BYTES};
    item_type found;
    keyless_dtype dtype;
    if (!PyArg_ParseTuple(args, "ii", &found, &dtype)) return NULL;
    if (found > ITEM_INT_KEY) return PyErr_Format(PyExc_ValueError, "no such item type");
    keyless_infer_value_type(&self->fields, flags[found], found == ITEM_BOOL ? KEYLESS_DTYPE_BOOL : dtype);
    return Py_NewRef(Py_None);
}

// Makes `held` a reference to the tuple, and returns zeros for as many elements. It refuses a second tuple.
static void *hold_tuple(PyObject **held, PyObject *tuple, size_t element_size, unsigned *count) {
    if (*held || !PyTuple_Check(tuple)) return PyErr_Format(PyExc_TypeError, "expected a tuple, and only once");
    void *elements = calloc((size_t)PyTuple_Size(tuple) + 1, element_size);
    if (!elements) return PyErr_NoMemory();
    *held = Py_NewRef(tuple);
    *count = (unsigned)PyTuple_Size(tuple);
    return elements;
}

static PyObject *set_columns(PyObject **held, PyObject *tuple, const keyless_column **result, unsigned *count) {
    keyless_column *columns = hold_tuple(held, tuple, sizeof *columns, count);
    if (!columns) return NULL;
    *result = columns;
    for (unsigned i = 0; i < *count; i++) {
        const char *name;
        if (!PyArg_ParseTuple(PyTuple_GetItem(tuple, i), "sO&", &name, to_type, columns + i)) return NULL;
        columns[i].name = name;
    }
    return Py_NewRef(Py_None);
}

static PyObject *options_set_key_columns(options *self, PyObject *tuple) {
    return set_columns(&self->key_columns, tuple, &self->fields.key_columns, &self->fields.key_column_count);
}

static PyObject *options_set_value_columns(options *self, PyObject *tuple) {
    return set_columns(&self->value_columns, tuple, &self->fields.value_columns, &self->fields.value_column_count);
}

static PyObject *options_set_metadata(options *self, PyObject *tuple) {
    keyless_pair *pairs = hold_tuple(&self->metadata, tuple, sizeof *pairs, &self->fields.metadata_count);
    if (!pairs) return NULL;
    self->fields.metadata = pairs;
    for (unsigned i = 0; i < self->fields.metadata_count; i++)
        if (!PyArg_ParseTuple(PyTuple_GetItem(tuple, i), "ss", &pairs[i].name, &pairs[i].text)) return NULL;
    return Py_NewRef(Py_None);
}

static PyObject *options_key_type(options *self, void *Py_UNUSED(closure)) {
    return PyLong_FromLong(type_of_keys(self->fields.key_type));
}

static PyObject *options_value_type(options *self, void *Py_UNUSED(closure)) {
    return PyLong_FromLong(type_of_values(self->fields.value_type, self->fields.value_dtype));
}

static PyObject *options_sums(options *self, void *Py_UNUSED(closure)) {
    return PyBool_FromLong(self->fields.on_duplicate == KEYLESS_DUPLICATE_SUM);
}

static PyObject *options_takes_packed_kmers(options *self, void *Py_UNUSED(closure)) {
    return PyBool_FromLong(takes_packed_kmers(self->fields.kmer_length));
}

static PyObject *options_histogram(options *self, void *Py_UNUSED(closure)) {
    if (!self->fields.histogram) return Py_NewRef(Py_None);
    if (self->histogram.is_out_of_memory) return PyErr_NoMemory();
    PyObject *rows = PyList_New((Py_ssize_t)self->histogram.size);
    for (size_t i = 0; rows && i < self->histogram.size; i++) {
        PyObject *row = Py_BuildValue("KK", self->histogram.rows[i].count, self->histogram.rows[i].keys);
        if (!row || PyList_SetItem(rows, (Py_ssize_t)i, row) < 0) Py_CLEAR(rows);
    }
    return rows;
}

bool add_options(PyObject *module) {
    static PyMethodDef methods[] = {
        {"set", (PyCFunction)options_set, METH_VARARGS, NULL},
        {"infer_value_type", (PyCFunction)options_infer_value_type, METH_VARARGS, NULL},
        {"set_key_columns", (PyCFunction)options_set_key_columns, METH_O, NULL},
        {"set_value_columns", (PyCFunction)options_set_value_columns, METH_O, NULL},
        {"set_metadata", (PyCFunction)options_set_metadata, METH_O, NULL},
        {0},
    };
    static PyMemberDef members[] = {
        {"threads", Py_T_UINT, offsetof(options, fields.threads), 0, NULL},
        {"memory", Py_T_ULONGLONG, offsetof(options, fields.memory), 0, NULL},
        {"no_spill", Py_T_BOOL, offsetof(options, fields.no_spill), 0, NULL},
        {"mutable", Py_T_BOOL, offsetof(options, fields.is_mutable), 0, NULL},
        {"counts", Py_T_BOOL, offsetof(options, fields.counts_records), 0, NULL},
        {"has_exclusions", Py_T_BOOL, offsetof(options, fields.has_exclusions), 0, NULL},
        {"usual_digits", Py_T_ULONGLONG, offsetof(options, report.usual_digits), Py_READONLY, NULL},
        {"stray_keys", Py_T_ULONGLONG, offsetof(options, report.stray_keys), Py_READONLY, NULL},
        {"first_stray_place", Py_T_ULONGLONG, offsetof(options, report.first_stray_place), Py_READONLY, NULL},
        {0},
    };
    static PyGetSetDef fields[] = {
        {"key_type", .get = (getter)options_key_type},
        {"takes_packed_kmers", .get = (getter)options_takes_packed_kmers},
        {"sums", .get = (getter)options_sums},
        {"histogram", .get = (getter)options_histogram},
        {"value_type", .get = (getter)options_value_type},
        {0},
    };
    static PyType_Slot slots[] = {
        {Py_tp_dealloc, options_dealloc},
        {Py_tp_methods, methods},
        {Py_tp_members, members},
        {Py_tp_getset, fields},
        {0},
    };
    static PyType_Spec spec = {"keyless._core.Options", sizeof(options), .slots = slots};
    static PyMethodDef functions[] = {{"new_options", new_options, METH_VARARGS, NULL}, {0}};
    options_type = add_type(module, &spec, NULL);
    return options_type && PyModule_AddFunctions(module, functions) == 0;
}

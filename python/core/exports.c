// Values as Arrow's schemas, arrays and streams. Each structure owns its children, which a consumer may move out, and
// none needs the GIL to be released.
#include "capsules.h"
#include "values.h"

#include <errno.h>

enum { ARROW_NULLABLE = 2 };

// Some columns, either as a record batch or as one array by itself.
typedef struct exported {
    bool is_batch, is_read;
    size_t count;
    struct export_column {
        values *values;
        char *name;
    } columns[];
} exported;

static void free_export(exported *self) {
    for (size_t i = 0; self && i < self->count; i++) {
        release_values(self->columns[i].values);
        free(self->columns[i].name);
    }
    free(self);
}

static bool take_column(struct export_column *column, PyObject *object, PyObject *name) {
    const char *text = name ? PyUnicode_AsUTF8AndSize(name, NULL) : NULL;
    column->values = text ? values_of(object) : NULL;
    if (!column->values) return false;
    column->values->references++;
    column->name = strdup(text);
    return column->name || PyErr_NoMemory();
}

static exported *new_export(PyObject *args) {
    PyObject *columns, *names;
    int is_batch;
    if (!PyArg_ParseTuple(args, "O!O!p", &PyTuple_Type, &columns, &PyTuple_Type, &names, &is_batch)) return NULL;
    const Py_ssize_t count = PyTuple_Size(columns);
    if (!count) return (exported *)PyErr_Format(PyExc_ValueError, "expected a column");
    exported *self = calloc(1, sizeof *self + (size_t)count * sizeof *self->columns);
    if (!self) return (exported *)PyErr_NoMemory();
    self->is_batch = is_batch;
    self->count = (size_t)count;
    for (Py_ssize_t i = 0; i < count; i++) {
        if (take_column(self->columns + i, PyTuple_GetItem(columns, i), PyTuple_GetItem(names, i))) continue;
        free_export(self);
        return NULL;
    }
    return self;
}

// ---- Schemas ----

static void release_schema(arrow_schema *schema) {
    for (int64_t i = 0; i < schema->n_children; i++) {
        if (schema->children[i]->release) schema->children[i]->release(schema->children[i]);
        free(schema->children[i]);
    }
    free((void *)schema->children);
    free((void *)schema->format);
    free((void *)schema->name);
    schema->release = NULL;
}

// The children are left as zeros. The format is the two strings joined.
static bool start_schema(arrow_schema *schema, const char *format, const char *suffix, const char *name,
                         size_t children) {
    const size_t size = strlen(format) + strlen(suffix) + 1;
    char *whole = malloc(size);
    *schema = (arrow_schema){whole, strdup(name), .flags = ARROW_NULLABLE, .release = release_schema};
    schema->children = (arrow_schema **)calloc(children + 1, sizeof *schema->children);
    if (!whole || !schema->name || !schema->children) return false;
    (void)snprintf(whole, size, "%s%s", format, suffix);
    for (; (size_t)schema->n_children < children; schema->n_children++) {
        schema->children[schema->n_children] = calloc(1, sizeof *schema);
        if (!schema->children[schema->n_children]) return false;
    }
    return true;
}

// Of the items, or of the numbers in a vector. A timestamp's lacks the zone.
static void write_format(const values *column, char *format, size_t size) {
    const keyless_column *type = &column->type;
    const char *fixed = NULL;
    switch (type->dtype) {
    case KEYLESS_DTYPE_BOOL: fixed = "b"; break;
    case KEYLESS_DTYPE_TEXT: fixed = column->has_views ? "vu" : "U"; break;
    case KEYLESS_DTYPE_BYTES: fixed = column->has_views ? "vz" : "Z"; break;
    case KEYLESS_DTYPE_DATE: fixed = "tdD"; break;
    case KEYLESS_DTYPE_UUID: fixed = "w:16"; break;
    case KEYLESS_DTYPE_TIMESTAMP: (void)snprintf(format, size, "ts%c:", ARROW_TIME_UNITS[type->scale / 3]); break;
    case KEYLESS_DTYPE_DURATION: (void)snprintf(format, size, "tD%c", ARROW_TIME_UNITS[type->scale / 3]); break;
    case KEYLESS_DTYPE_DECIMAL: (void)snprintf(format, size, "d:%u,%u", type->precision, type->scale); break;
    default: (void)snprintf(format, size, "%c", ARROW_NUMBERS[type->dtype - KEYLESS_DTYPE_INT8]);
    }
    if (fixed) (void)snprintf(format, size, "%s", fixed);
}

static bool describe_column(const struct export_column *column, arrow_schema *schema) {
    // This is two pairs, of strings that each follow their length in 32 bits.
    static const char uuid_metadata[] =
        "\2\0\0\0\24\0\0\0" ARROW_EXTENSION_NAME "\12\0\0\0" ARROW_UUID "\30\0\0\0ARROW:extension:metadata\0\0\0\0";
    const keyless_column *type = &column->values->type;
    char format[32], list_format[32];
    write_format(column->values, format, sizeof format);
    if (type->length) {
        (void)snprintf(list_format, sizeof list_format, "+w:%u", type->length);
        return start_schema(schema, list_format, "", column->name, 1) &&
               start_schema(schema->children[0], format, "", "item", 0);
    }
    const char *zone = type->dtype == KEYLESS_DTYPE_TIMESTAMP ? type->time_zone : "";
    const bool ok = start_schema(schema, format, zone, column->name, 0);
    if (type->dtype == KEYLESS_DTYPE_UUID) schema->metadata = uuid_metadata;
    return ok;
}

static bool fill_schema(const exported *self, arrow_schema *schema) {
    bool ok = self->is_batch ? start_schema(schema, "+s", "", "", self->count) : describe_column(self->columns, schema);
    for (size_t i = 0; ok && self->is_batch && i < self->count; i++)
        ok = describe_column(self->columns + i, schema->children[i]);
    if (!ok) release_schema(schema);
    return ok;
}

// ---- Arrays ----

static void release_array(arrow_array *array) {
    for (int64_t i = 0; i < array->n_children; i++) {
        if (array->children[i]->release) array->children[i]->release(array->children[i]);
        free(array->children[i]);
    }
    free((void *)array->children);
    free((void *)array->buffers);
    release_values(array->private_data);
    array->release = NULL;
}

// The buffers and the children are left as zeros.
static bool start_array(arrow_array *array, values *owner, size_t length, size_t buffers, size_t children) {
    if (owner) owner->references++;
    *array = (arrow_array){(int64_t)length, .n_buffers = (int64_t)buffers, .release = release_array, owner};
    array->buffers = (const void **)calloc(buffers, sizeof *array->buffers);
    array->children = (arrow_array **)calloc(children + 1, sizeof *array->children);
    if (!array->buffers || !array->children) return false;
    for (; (size_t)array->n_children < children; array->n_children++) {
        array->children[array->n_children] = calloc(1, sizeof *array);
        if (!array->children[array->n_children]) return false;
    }
    return true;
}

static bool share_column(values *column, arrow_array *array) {
    const size_t length = column->type.length;
    const bool has_sizes = column->has_views && holds_strings(&column->type);
    if (!start_array(array, column, column->count, length ? 1 : 2 + column->texts + has_sizes, length > 0))
        return false;
    array->null_count = (int64_t)column->nulls;
    array->buffers[0] = array->null_count ? column->validity : NULL;
    arrow_array *items = length ? array->children[0] : array;
    if (length && !start_array(items, column, column->count * length, 2, 0)) return false;
    items->buffers[1] = column->items;
    // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): a column with a length has no texts
    for (size_t i = 0; i < column->texts; i++) array->buffers[2 + i] = column->text[i] ? column->text[i] : "";
    if (has_sizes) array->buffers[2 + column->texts] = column->text_sizes;
    return true;
}

static bool fill_array(const exported *self, arrow_array *array) {
    values *first = self->columns[0].values;
    bool ok = self->is_batch ? start_array(array, NULL, first->count, 1, self->count) : share_column(first, array);
    for (size_t i = 0; ok && self->is_batch && i < self->count; i++)
        ok = share_column(self->columns[i].values, array->children[i]);
    if (!ok) release_array(array);
    return ok;
}

static PyObject *export_array(PyObject *Py_UNUSED(module), PyObject *args) {
    exported *self = new_export(args);
    arrow_schema *schema;
    arrow_array *array;
    PyObject *described = self ? new_capsule(SCHEMA_CAPSULE, (void *)&schema) : NULL;
    PyObject *data = described ? new_capsule(ARRAY_CAPSULE, (void *)&array) : NULL;
    PyObject *pair = NULL;
    if (data)
        pair =
            fill_schema(self, schema) && fill_array(self, array) ? PyTuple_Pack(2, described, data) : PyErr_NoMemory();
    Py_XDECREF(data);
    Py_XDECREF(described);
    free_export(self);
    return pair;
}

// ---- Streams, of one array ----

static int get_schema(arrow_stream *stream, arrow_schema *schema) {
    return fill_schema(stream->private_data, schema) ? 0 : ENOMEM;
}

static int get_next(arrow_stream *stream, arrow_array *array) {
    exported *self = stream->private_data;
    *array = (arrow_array){0};
    if (!self->is_read && !fill_array(self, array)) return ENOMEM;
    self->is_read = true;
    return 0;
}

static const char *get_last_error(arrow_stream *Py_UNUSED(stream)) { return "out of memory"; }

static void release_stream(arrow_stream *stream) {
    free_export(stream->private_data);
    stream->release = NULL;
}

static PyObject *export_stream(PyObject *Py_UNUSED(module), PyObject *args) {
    exported *self = new_export(args);
    arrow_stream *stream;
    PyObject *capsule = self ? new_capsule(STREAM_CAPSULE, (void *)&stream) : NULL;
    if (capsule)
        *stream = (arrow_stream){get_schema, get_next, get_last_error, release_stream, self};
    else
        free_export(self);
    return capsule;
}

bool add_exports(PyObject *module) {
    static PyMethodDef functions[] = {
        {"export_array", export_array, METH_VARARGS, NULL},
        {"export_stream", export_stream, METH_VARARGS, NULL},
        {0},
    };
    return PyModule_AddFunctions(module, functions) == 0;
}

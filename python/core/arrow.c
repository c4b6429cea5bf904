// Columns over Arrow's arrays and streams, through its C data interface.
#include "capsules.h"
#include "column.h"
#include "slices.h"

// ---- Types ----

static bool starts_with(const char *text, const char *start) { return !strncmp(text, start, strlen(start)); }

static bool refuse_type(const char *label, const char *format) {
    static const char *const refusals[][3] = {
        {"tt", "times of day", "cast it to a duration or to strings"},
        {"ti", "calendar intervals", "cast it to a duration (in DuckDB, select epoch_us() of it) or to strings"},
        {"d:", "decimals of more than 38 digits or of a negative scale", "cast it to decimal128 or to strings"},
        {"_pl", "128-bit integers", "cast it to Int64 or to Decimal(38, 0)"},
        {"+w", "arrays that are not vectors of numbers", "flatten it to integers or floats, or encode it as bytes"},
        {"+s", "structs", "unnest it, and give its fields as columns"},
        {"+m", "maps", "encode it as strings, such as JSON"},
        {"+u", "unions", "cast it to one type"},
        {"+r", "run-end encoded items, or a dictionary of a dictionary", "decode it first"},
        {"+", "lists of any length",
         "if they are vectors of one length, cast it to pa.list_(type, length), pl.Array(type, length) or "
         "FLOAT[length]"},
        {"", "a type that keyless does not know", "cast it to numbers, strings or bytes"},
    };
    size_t i = 0;
    while (!starts_with(format, refusals[i][0])) i++;
    PyErr_Format(PyExc_TypeError, "%s holds %s, which a table cannot; %s", label, refusals[i][1], refusals[i][2]);
    return false;
}

// Metadata is a count, and then that many names and values, each after its length.
static keyless_bytes next_in_metadata(const char **at) {
    const keyless_bytes string = {*at + 4, LOAD(uint32_t, *at)};
    *at += 4 + string.size;
    return string;
}

static bool equals(keyless_bytes string, const char *text) {
    return string.size == strlen(text) && !memcmp(string.data, text, string.size);
}

// The name of the field's extension type, which is empty if it has none.
static keyless_bytes extension_of(const arrow_schema *schema) {
    const char *at = schema->metadata ? schema->metadata + 4 : NULL;
    for (uint32_t left = at ? LOAD(uint32_t, schema->metadata) : 0; left; left--) {
        const keyless_bytes name = next_in_metadata(&at);
        const keyless_bytes value = next_in_metadata(&at);
        if (equals(name, ARROW_EXTENSION_NAME)) return value;
    }
    return (keyless_bytes){"", 0};
}

static bool is_uuid(const arrow_schema *schema) { return equals(extension_of(schema), ARROW_UUID); }
static bool is_bool8(const arrow_schema *schema) { return equals(extension_of(schema), "arrow.bool8"); }

// An extension type gives its items a meaning that they lack by themselves, as a month has that is stored as 684.
static bool check_extension(const char *label, const arrow_schema *schema) {
    const keyless_bytes name = extension_of(schema);
    if (name.size && !is_uuid(schema) && !is_bool8(schema) && !equals(name, "arrow.json")) {
        PyErr_Format(PyExc_TypeError,
                     "%s holds the extension type %s, which a table cannot; convert it to dates, numbers or strings, "
                     "or cast it to its storage_type if that is what you mean",
                     label, keyless_quote(name).text);
        return false;
    }
    if (starts_with(schema->format, "+w:") && extension_of(schema->children[0]).size) return refuse_type(label, "+w");
    return !schema->dictionary || check_extension(label, schema->dictionary);
}

static keyless_dtype number_dtype(const char *format) {
    const char *letter = format[0] && !format[1] ? strchr(ARROW_NUMBERS, format[0]) : NULL;
    return letter ? KEYLESS_DTYPE_INT8 + (keyless_dtype)(letter - ARROW_NUMBERS) : KEYLESS_DTYPE_DEFAULT;
}

// The format is d:PRECISION,SCALE and perhaps ,BITS.
static bool parse_decimal(const char *format, item_run *run) {
    char *rest;
    const long precision = strtol(format + 2, &rest, 10);
    const long scale = strtol(rest + 1, &rest, 10);
    const long bits = *rest ? strtol(rest + 1, NULL, 10) : 128;
    run->type = (keyless_column){.dtype = KEYLESS_DTYPE_DECIMAL, .scale = (unsigned)scale, (unsigned)precision};
    run->items = bits == 128 ? view_of_type(&run->type, NULL) : view_of_numbers(ITEM_INT, NULL, bits / 8, bits / 8);
    return scale >= 0 && bits <= 128;
}

static bool parse_strings(const char *format, item_run *run) {
    const bool is_view = format[0] == 'v';
    const char letter = format[is_view];
    const item_type type = letter == 'u' || letter == 'U' ? ITEM_TEXT : ITEM_BYTES;
    run->type.dtype = dtype_of(type, 0);
    if (letter == 'w') {
        const long width = strtol(format + 2, NULL, 10);
        run->items = (item_view){LAYOUT_FIXED, type, .stride = width, .width = (size_t)width};
        return true;
    }
    const bool is_large = letter == 'U' || letter == 'Z';
    const item_layout layout = is_view ? LAYOUT_VIEWS : is_large ? LAYOUT_OFFSETS_64 : LAYOUT_OFFSETS_32;
    run->items = (item_view){layout, type, .stride = is_view ? 16 : is_large ? 8 : 4};
    return letter && strchr("uUzZ", letter);
}

// Sets the run's type and the layout of its items. Returns false for a type that a table cannot hold.
static bool parse_type(const arrow_schema *schema, item_run *run) {
    const char *format = schema->format;
    keyless_column *type = &run->type;
    type->dtype = number_dtype(format);
    if (starts_with(format, "d:")) return parse_decimal(format, run);
    if (starts_with(format, "ts") || starts_with(format, "tD")) {
        type->dtype = format[1] == 's' ? KEYLESS_DTYPE_TIMESTAMP : KEYLESS_DTYPE_DURATION;
        type->scale = 3 * (unsigned)(strchr(ARROW_TIME_UNITS, format[2]) - ARROW_TIME_UNITS);
        type->time_zone = format[1] == 's' ? format + strlen("tsu:") : NULL;
    } else if (starts_with(format, "td")) {
        type->dtype = KEYLESS_DTYPE_DATE;
        run->is_in_milliseconds = format[2] == 'm';
    } else if (starts_with(format, "+w:")) {
        type->dtype = schema->children[0]->dictionary ? 0 : number_dtype(schema->children[0]->format);
        type->length = (unsigned)strtoul(format + 3, NULL, 10);
        if (!type->dtype || !type->length) return false;
    } else if (!strcmp(format, "w:16") && is_uuid(schema)) {
        type->dtype = KEYLESS_DTYPE_UUID;
    } else if (!strcmp(format, "b") || (!strcmp(format, "c") && is_bool8(schema))) {
        type->dtype = KEYLESS_DTYPE_BOOL;
    } else if (!type->dtype) {
        return parse_strings(format, run);
    }
    run->items = run->is_in_milliseconds ? view_of_numbers(ITEM_INT, NULL, 8, 8) : view_of_type(type, NULL);
    if (!strcmp(format, "b")) run->items.layout = LAYOUT_BITS;
    return true;
}

// ---- Nulls ----

// An array's bitmap of valid items, from item `first` on. It has no bits if none is null.
typedef struct validity {
    const uint8_t *bits;
    size_t first;
} validity;

static validity validity_of(const arrow_array *array, size_t skipped) {
    return (validity){array && array->null_count ? array->buffers[0] : NULL,
                      array ? (size_t)array->offset + skipped : 0};
}

static bool is_null(validity valid, size_t i) {
    return valid.bits && !(valid.bits[(valid.first + i) / 8] >> (valid.first + i) % 8 & 1);
}

// An item is null if it is marked so itself, by its row, or by its entry in a dictionary.
typedef struct null_search {
    validity own, rows, entries;
    item_run indexes;
    bool *is_null;
} null_search;

static void add_nulls(validity valid, size_t begin, size_t end, bool *nulls) {
    size_t i = begin;
    for (; valid.bits && i < end && (valid.first + i) % 8; i++) nulls[i] |= is_null(valid, i);
    for (; valid.bits && i + 8 <= end; i += 8) {
        // Every byte takes a copy of the eight bits and keeps its own, which the sum carries to the byte's top.
        const uint64_t spread = (uint8_t)~valid.bits[(valid.first + i) / 8] * 0x0101010101010101u & 0x8040201008040201u;
        const uint64_t flags = LOAD(uint64_t, nulls + i) | ((spread + 0x7f7f7f7f7f7f7f7fu) >> 7 & 0x0101010101010101u);
        memcpy(nulls + i, &flags, sizeof flags);
    }
    for (; valid.bits && i < end; i++) nulls[i] |= is_null(valid, i);
}

static bool mark_nulls(void *context, size_t begin, size_t end) {
    const null_search *search = context;
    bool *nulls = search->is_null;
    memset(nulls + begin, false, end - begin);
    add_nulls(search->own, begin, end, nulls);
    add_nulls(search->rows, begin, end, nulls);
    uint64_t room[BLOCK];
    for (size_t at = begin; search->entries.bits && at < end; at += BLOCK) {
        const size_t count = least(BLOCK, end - at);
        const uint64_t *entries = read_numbers(&search->indexes, at, count, room);
        for (size_t i = 0; i < count; i++) nulls[at + i] = nulls[at + i] || is_null(search->entries, entries[i]);
    }
    return true;
}

static bool find_nulls(column *self, null_search *search) {
    if (!search->own.bits && !search->rows.bits && !search->entries.bits) return true;
    search->is_null = self->nulls = allocate_large(self->run.count);
    if (!self->nulls) return PyErr_NoMemory();
    search->indexes = (item_run){.count = self->run.count, .items = self->run.indexes};
    if (!run_slices(mark_nulls, search, self->run.count, 1, NULL)) return false;
    if (memchr(self->nulls, true, self->run.count)) self->run.is_null = self->nulls;
    return true;
}

// ---- Arrays ----

// A field of a record batch, or an array by itself.
typedef struct arrow_field {
    const arrow_schema *schema;
    const arrow_array *array, *batch; // both NULL for a column of no rows
    // For messages:
    const char *label;
    size_t first_row; // in the whole input
} arrow_field;

static void point_at(const arrow_array *array, size_t skipped, const keyless_column *type, item_view *view) {
    view->first = (size_t)array->offset + skipped;
    if (!type->length) {
        view->data = array->buffers[1];
        view->buffers = array->buffers + 2;
        return;
    }
    const arrow_array *numbers = array->children[0];
    view->data = (const char *)numbers->buffers[1] + (size_t)numbers->offset * (view->width / type->length);
}

static bool are_bool8(const item_run *run) {
    return run->type.dtype == KEYLESS_DTYPE_BOOL && run->items.layout != LAYOUT_BITS;
}

// Returns what would keep an item from coming back exactly, or NULL.
static const char *find_flaw(const item_run *run, validity numbers, size_t row) {
    uint64_t word = row;
    if (run->is_indexed) word = *read_numbers(&(item_run){.items = run->indexes}, row, 1, &word);
    const size_t entry = word, length = run->type.length;
    for (size_t i = 0; i < length; i++)
        if (is_null(numbers, (run->items.first + entry) * length + i))
            return "a vector with a null in it; fill that in, as with NaN, or make the whole vector null";
    if (length) return NULL;
    const int64_t number = (int64_t)*read_numbers(&(item_run){.items = run->items}, entry, 1, &word);
    if (are_bool8(run)) return number <= 1 ? NULL : "a bool8 that is neither 0 nor 1; cast the column to booleans";
    const bool is_date = number == (int64_t)(int32_t)(number / MILLISECONDS_PER_DAY) * MILLISECONDS_PER_DAY;
    return is_date ? NULL : "a date64 that is not a whole day; cast the column to a timestamp";
}

static bool check_items(const item_run *run, const arrow_field *field, const arrow_array *items) {
    const validity numbers = validity_of(run->type.length ? items->children[0] : NULL, 0);
    const bool may_have_flaws = numbers.bits || run->is_in_milliseconds || are_bool8(run);
    for (size_t row = 0; may_have_flaws && row < run->count; row++) {
        const char *flaw = run->is_null && run->is_null[row] ? NULL : find_flaw(run, numbers, row);
        if (!flaw) continue;
        PyErr_Format(PyExc_ValueError, "row %zu of %s is %s", field->first_row + row, field->label, flaw);
        return false;
    }
    return true;
}

static bool view_field(column *self, const arrow_field *field) {
    item_run *run = &self->run;
    const arrow_schema *schema = field->schema, *items_schema = schema->dictionary ? schema->dictionary : schema;
    if (items_schema->dictionary) return refuse_type(field->label, "+r");
    if (!check_extension(field->label, schema)) return false;
    if (!parse_type(items_schema, run)) return refuse_type(field->label, items_schema->format);
    if (!field->array || !run->count) return true;
    const size_t skipped = field->batch ? (size_t)field->batch->offset : 0;
    const arrow_array *array = field->array, *items = schema->dictionary ? array->dictionary : array;
    run->is_indexed = schema->dictionary;
    if (run->is_indexed) {
        const keyless_column index_type = {.dtype = number_dtype(schema->format)};
        run->indexes = view_of_type(&index_type, NULL);
        point_at(array, skipped, &index_type, &run->indexes);
    }
    point_at(items, run->is_indexed ? 0 : skipped, &run->type, &run->items);
    null_search search = {validity_of(array, skipped), validity_of(field->batch, 0),
                          .entries = validity_of(run->is_indexed ? items : NULL, 0)};
    return find_nulls(self, &search) && check_items(run, field, items);
}

// A column of Arrow's null type has no type of its own, just as a list of None has none.
static PyObject *new_chunk(PyObject *owner, const arrow_field *field) {
    const size_t count = field->batch ? (size_t)field->batch->length : field->array ? (size_t)field->array->length : 0;
    if (!strcmp(field->schema->format, "n")) {
        PyObject *one = Py_BuildValue("[O]", Py_None);
        PyObject *all = one ? PySequence_Repeat(one, (Py_ssize_t)count) : NULL;
        Py_XDECREF(one);
        return all;
    }
    column *self = new_column(owner, count);
    if (self && !view_field(self, field)) Py_CLEAR(self);
    return (PyObject *)self;
}

static bool is_batch(const arrow_schema *schema) { return !strcmp(schema->format, "+s") && !extension_of(schema).size; }

static PyObject *column_of_arrow(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *described, *data;
    const char *label;
    Py_ssize_t position, first_row;
    if (!PyArg_ParseTuple(args, "OOnsn", &described, &data, &position, &label, &first_row)) return NULL;
    const arrow_schema *schema = PyCapsule_GetPointer(described, SCHEMA_CAPSULE);
    const arrow_array *array = schema && data != Py_None ? PyCapsule_GetPointer(data, ARRAY_CAPSULE) : NULL;
    if (PyErr_Occurred() || !schema) return NULL;
    if (!is_batch(schema)) return new_chunk(args, &(arrow_field){schema, array, NULL, label, (size_t)first_row});
    if (position < 0 || position >= schema->n_children) return PyErr_Format(PyExc_IndexError, "no such column");
    const arrow_array *child = array ? array->children[position] : NULL;
    return new_chunk(args, &(arrow_field){schema->children[position], child, array, label, (size_t)first_row});
}

static PyObject *names_in_schema(PyObject *Py_UNUSED(module), PyObject *capsule) {
    const arrow_schema *schema = PyCapsule_GetPointer(capsule, SCHEMA_CAPSULE);
    if (!schema) return NULL;
    if (!is_batch(schema)) return Py_NewRef(Py_None);
    PyObject *names = PyList_New(schema->n_children);
    for (Py_ssize_t i = 0; names && i < schema->n_children; i++) {
        const char *text = schema->children[i]->name;
        PyObject *name = PyUnicode_FromString(text ? text : "");
        if (!name || PyList_SetItem(names, i, name) < 0) Py_CLEAR(names);
    }
    return names;
}

// ---- Streams ----

// Gives the stream's schema, or else its next array, which is None at the end.
static PyObject *read_stream(PyObject *capsule, bool wants_schema) {
    arrow_stream *stream = PyCapsule_GetPointer(capsule, STREAM_CAPSULE);
    if (!stream) return NULL;
    if (!stream->release) return PyErr_Format(PyExc_ValueError, "the Arrow stream has been read already");
    void *content;
    PyObject *result = new_capsule(wants_schema ? SCHEMA_CAPSULE : ARRAY_CAPSULE, &content);
    if (!result) return NULL;
    PyThreadState *state = PyEval_SaveThread();
    const bool failed = wants_schema ? stream->get_schema(stream, content) : stream->get_next(stream, content);
    PyEval_RestoreThread(state);
    if (!failed && (wants_schema || ((arrow_array *)content)->release)) return result;
    Py_DECREF(result);
    if (!failed) return Py_NewRef(Py_None);
    const char *why = stream->get_last_error(stream);
    return PyErr_Format(PyExc_OSError, "cannot read the Arrow stream: %s", why ? why : "it failed");
}

static PyObject *schema_of_stream(PyObject *Py_UNUSED(module), PyObject *stream) { return read_stream(stream, true); }

static PyObject *next_in_stream(PyObject *Py_UNUSED(module), PyObject *stream) { return read_stream(stream, false); }

bool add_arrow(PyObject *module) {
    static PyMethodDef functions[] = {
        {"column_of_arrow", column_of_arrow, METH_VARARGS, NULL},
        {"names_in_schema", names_in_schema, METH_O, NULL},
        {"schema_of_stream", schema_of_stream, METH_O, NULL},
        {"next_in_stream", next_in_stream, METH_O, NULL},
        {0},
    };
    return PyModule_AddFunctions(module, functions) == 0;
}

#include "values.h"

#include "arrow.h"
#include "slices.h"

enum { VIEW_BYTES = 16, TEXT_PADDING = 16 };

typedef struct values_object {
    PyObject base;
    values *content;
} values_object;

static PyTypeObject *values_type;

void release_values(values *self) {
    if (!self || atomic_fetch_sub(&self->references, 1) > 1) return;
    for (size_t i = 0; self->text && i < self->texts; i++) free(self->text[i]);
    free((void *)self->text);
    free(self->text_sizes);
    free(self->items);
    free(self->validity);
    free((void *)self->type.name);
    free((void *)self->type.time_zone);
    free(self);
}

static size_t items_size(const values *self) {
    if (self->type.dtype == KEYLESS_DTYPE_BOOL) return (self->count + 7) / 8;
    if (!holds_strings(&self->type)) return self->count * keyless_item_size(&self->type);
    return self->has_views ? self->count * VIEW_BYTES : (self->count + 1) * sizeof(int64_t);
}

static bool allocate_buffers(values *self, const keyless_column *type) {
    self->type = *type;
    self->type.name = strdup(type->name ? type->name : "");
    self->type.time_zone = strdup(type->time_zone ? type->time_zone : "");
    self->validity = allocate_large((self->count + 7) / 8);
    self->items = allocate_large(items_size(self));
    self->texts = holds_strings(type) ? (self->count + BLOCK - 1) / BLOCK : 0;
    self->text = (char **)calloc(self->texts + 1, sizeof *self->text);
    self->text_sizes = calloc(self->texts + 1, sizeof *self->text_sizes);
    return self->type.name && self->type.time_zone && self->validity && self->items && self->text && self->text_sizes;
}

PyObject *new_values(const keyless_column *type, size_t count, bool has_views, values **content) {
    values_object *object = (values_object *)PyType_GenericAlloc(values_type, 0);
    if (!object) return NULL;
    values *self = *content = object->content = calloc(1, sizeof *self);
    if (self) *self = (values){1, .count = count, .has_views = has_views};
    if (self && allocate_buffers(self, type)) return (PyObject *)object;
    Py_DECREF(object);
    return PyErr_NoMemory();
}

values *values_of(PyObject *object) {
    if (Py_IS_TYPE(object, values_type)) return ((values_object *)object)->content;
    PyErr_SetString(PyExc_TypeError, "expected Values");
    return NULL;
}

// ---- Storing ----

// Packs flags into bits, each inverted if `flip` is 0xff, and returns how many flags were true.
static size_t pack_bits(const bool *flags, size_t count, uint8_t flip, uint8_t *bits) {
    size_t total = 0;
    for (size_t i = 0; i < count; i += 8) {
        uint64_t eight = 0;
        if (i + 8 <= count)
            eight = LOAD(uint64_t, flags + i);
        else
            memcpy(&eight, flags + i, count - i);
        // The products gather each byte's lowest bit, and the bytes' sum, in the top byte.
        bits[i / 8] = (uint8_t)(eight * 0x0102040810204080u >> 56) ^ flip;
        total += eight * 0x0101010101010101u >> 56;
    }
    return total;
}

static bool is_ascii(const uint8_t *text, size_t size) {
    uint8_t all = 0;
    for (size_t i = 0; i < size; i++) all |= text[i];
    return all < 0x80;
}

static bool is_utf8(const uint8_t *text, size_t size) {
    static const uint32_t least_points[] = {0, 0x80, 0x800, 0x10000};
    for (size_t i = 0; i < size;) {
        uint32_t point = text[i++];
        if (point < 0x80) continue;
        const unsigned more = (point >= 0xc0) + (point >= 0xe0) + (point >= 0xf0);
        if (!more || point >= 0xf8 || more > size - i) return false;
        point &= 0x3fu >> more;
        for (const size_t end = i + more; i < end; i++) {
            if (text[i] >> 6 != 2) return false;
            point = point << 6 | (text[i] & 0x3f);
        }
        if (point < least_points[more] || point > 0x10ffff || point >> 11 == 0xd800 >> 11) return false;
    }
    return true;
}

// Arrow's consumers trust text to be UTF-8, and a table from a file may hold anything.
static bool are_utf8(const char *text, size_t size, const keyless_bytes *strings, size_t count) {
    if (is_ascii((const uint8_t *)text, size)) return true;
    for (size_t i = 0; i < count; i++)
        if (!is_utf8(strings[i].data, strings[i].size)) return false;
    return true;
}

// A view holds a size, and then either the string and zeros, or its first four bytes, its buffer and its offset.
static void store_views(values *self, size_t at, const keyless_bytes *strings, size_t count) {
    const size_t number = at / BLOCK;
    size_t offset = 0;
    bool needs_text = false;
    for (size_t i = 0; i < count; i++) {
        const size_t size = strings[i].size;
        const bool is_long = size > LONGEST_INLINE_VIEW;
        const unsigned __int128 kept = ((unsigned __int128)1 << 8 * (is_long ? 4 : size)) - 1;
        const uint64_t place = is_long ? number | offset << 32 : 0;
        const unsigned __int128 start = LOAD(unsigned __int128, self->text[number] + offset) & kept;
        const unsigned __int128 view = size | start << 32 | (unsigned __int128)place << 64;
        memcpy(self->items + (at + i) * VIEW_BYTES, &view, VIEW_BYTES);
        needs_text |= is_long;
        offset += size;
    }
    if (needs_text) return;
    free(self->text[number]);
    self->text[number] = NULL;
    self->text_sizes[number] = 0;
}

// Offsets count from their block's start, until finish_values.
static void store_offsets(values *self, size_t at, const keyless_bytes *strings, size_t count) {
    int64_t *ends = (int64_t *)self->items + at + 1, end = 0;
    for (size_t i = 0; i < count; i++) ends[i] = end += (int64_t)strings[i].size;
}

static void store_strings(values *self, size_t at, const keyless_bytes *strings, size_t count, keyless_error *error) {
    size_t size = 0;
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(strings[i].data);
        size += strings[i].size;
    }
    if (self->has_views && size > INT32_MAX) {
        *error = (keyless_error){KEYLESS_ERROR_RANGE,
                                 .message = "the strings are too long for Polars to view; join a pyarrow table"};
        return;
    }
    char *text = self->text[at / BLOCK] = malloc(size + TEXT_PADDING);
    if (!text) {
        *error = OUT_OF_MEMORY;
        return;
    }
    self->text_sizes[at / BLOCK] = (int64_t)size;
    char *end = text;
    for (size_t i = 0; i < count; end += strings[i++].size)
        if (strings[i].size) memcpy(end, strings[i].data, strings[i].size);
    memset(end, 0, TEXT_PADDING);
    if (self->type.dtype == KEYLESS_DTYPE_TEXT && !are_utf8(text, size, strings, count))
        *error = (keyless_error){KEYLESS_ERROR_FORMAT,
                                 .message = "the table has text that is not UTF-8; build it with values of bytes"};
    (self->has_views ? store_views : store_offsets)(self, at, strings, count);
}

void *place_of_block(const values *self, size_t at) {
    if (self->type.dtype == KEYLESS_DTYPE_BOOL || holds_strings(&self->type)) return NULL;
    return self->items + at * keyless_item_size(&self->type);
}

void store_block(values *self, size_t at, size_t count, const void *items, const bool *is_null, keyless_error *error) {
    const size_t nulls = pack_bits(is_null, count, 0xff, self->validity + at / 8);
    if (nulls) atomic_fetch_add_explicit(&self->nulls, nulls, memory_order_relaxed);
    if (self->type.dtype == KEYLESS_DTYPE_BOOL) pack_bits(items, count, 0, (uint8_t *)self->items + at / 8);
    if (holds_strings(&self->type)) store_strings(self, at, items, count, error);
}

// ---- Joining the blocks' text ----

typedef struct joining {
    values *values; // whose `text_sizes` hold where each block starts
    char *text;
} joining;

static bool join_slice(void *context, size_t begin, size_t end) {
    const joining *job = context;
    values *self = job->values;
    int64_t *ends = (int64_t *)self->items + 1;
    for (size_t at = begin; at < end; at += BLOCK) {
        const size_t number = at / BLOCK, last = least(at + BLOCK, end) - 1;
        const int64_t start = self->text_sizes[number];
        memcpy(job->text + start, self->text[number], (size_t)ends[last]);
        free(self->text[number]);
        self->text[number] = NULL;
        for (size_t i = at; i <= last; i++) ends[i] += start;
    }
    return true;
}

bool finish_values(values *self, unsigned threads) {
    if (!holds_strings(&self->type) || self->has_views) return true;
    int64_t total = 0;
    for (size_t i = 0; i < self->texts; i++) {
        const int64_t size = self->text_sizes[i];
        self->text_sizes[i] = total;
        total += size;
    }
    joining job = {self, allocate_large((size_t)total)};
    if (!job.text) return PyErr_NoMemory();
    if (!run_slices(join_slice, &job, self->count, threads, NULL)) {
        free(job.text);
        return false;
    }
    *(int64_t *)self->items = 0;
    self->text[0] = job.text;
    self->texts = 1;
    return true;
}

// ---- The type ----

static void values_dealloc(values_object *self) {
    release_values(self->content);
    free_instance((PyObject *)self);
}

static Py_ssize_t values_length(values_object *self) { return (Py_ssize_t)self->content->count; }

static int values_buffer(values_object *self, Py_buffer *buffer, int flags) {
    const values *content = self->content;
    return PyBuffer_FillInfo(buffer, (PyObject *)self, content->items, (Py_ssize_t)items_size(content), false, flags);
}

static PyObject *values_validity(values_object *self, void *Py_UNUSED(closure)) {
    return from_bytes((keyless_bytes){self->content->validity, (self->content->count + 7) / 8});
}

static PyObject *values_column_type(values_object *self, void *Py_UNUSED(closure)) {
    return from_type(&self->content->type);
}

static PyObject *values_use_utc(values_object *self, PyObject *Py_UNUSED(none)) {
    char *zone = strdup("UTC");
    if (!zone) return PyErr_NoMemory();
    free((void *)self->content->type.time_zone);
    self->content->type.time_zone = zone;
    return Py_NewRef(Py_None);
}

bool add_values(PyObject *module) {
    static PyMethodDef methods[] = {{"use_utc", (PyCFunction)values_use_utc, METH_NOARGS, NULL}, {0}};
    static PyGetSetDef fields[] = {
        {"validity", .get = (getter)values_validity}, {"column_type", .get = (getter)values_column_type}, {0}};
    static PyType_Slot slots[] = {
        {Py_tp_dealloc, values_dealloc}, {Py_mp_length, values_length}, {Py_bf_getbuffer, values_buffer},
        {Py_tp_methods, methods},        {Py_tp_getset, fields},        {0},
    };
    static PyType_Spec spec = {"keyless._core.Values", sizeof(values_object), .slots = slots};
    values_type = add_type(module, &spec, NULL);
    return values_type;
}

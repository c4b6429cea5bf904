#include "table.h"

#include <inttypes.h>

PyTypeObject *table_type;
static PyObject *encode_name, *decode_name, *arrange_name; // of methods of the package's classes

// A key of several text columns is also the text of its fields, joined by tabs.
static item_type type_of_table_keys(const keyless_table *handle, const keyless_info *info) {
    for (unsigned i = 0; i < info->key_columns; i++) {
        const keyless_column column = keyless_key_column(handle, i);
        const bool is_plain =
            info->key_columns == 1 ? plain_type(&column) != ITEM_TYPED : column.dtype == KEYLESS_DTYPE_TEXT;
        if (!is_plain) return ITEM_TYPED;
    }
    return type_of_keys(info->key_type);
}

static item_type type_of_table_values(const keyless_table *handle, const keyless_info *info) {
    const keyless_column column = keyless_value_column(handle, 0);
    if (column.has_nulls || plain_type(&column) == ITEM_TYPED) return ITEM_TYPED;
    return type_of_values(info->value_type, info->value_dtype);
}

PyObject *wrap_table(PyObject *classes, keyless_table *handle, const keyless_error *error) {
    if (!handle) return raise_error(error);
    const keyless_info *info = keyless_describe(handle);
    PyObject *type = PyErr_Occurred() ? NULL : PyTuple_GetItem(classes, info->kind);
    table *self = type ? (table *)PyType_GenericAlloc((PyTypeObject *)type, 0) : NULL;
    if (!self) {
        keyless_free(handle);
        return NULL;
    }
    self->handle = handle;
    self->info = info;
    self->key_type = type_of_table_keys(handle, info);
    self->value_type = type_of_table_values(handle, info);
    self->value_dtype = info->value_dtype;
    self->has_encoded_keys = info->key_type == KEYLESS_KEY_HEX || info->key_type == KEYLESS_KEY_KMER;
    self->has_joined_keys = info->key_columns > 1 && self->key_type != ITEM_TYPED;
    self->takes_packed_kmers = takes_packed_kmers(info->kmer_length);
    self->guard.table = (PyObject *)self;
    return (PyObject *)self;
}

static void table_dealloc(table *self) {
    keyless_free(self->handle);
    free_instance((PyObject *)self);
}

// ---- One key ----

static inline bool is_integer_query(const table *self, PyObject *key) {
    if (self->key_type == ITEM_INT_KEY) return true;
    return self->takes_packed_kmers && !PyUnicode_CheckExact(key) && PyIndex_Check(key) && !PyBool_Check(key);
}

size_t check_strings(const table *self, const keyless_bytes *keys, size_t count, keyless_error *error) {
    if (!self->has_joined_keys) return keyless_check_keys(self->handle, keys, count, error);
    for (size_t i = 0; i < count; i++) {
        size_t fields = 1;
        for (size_t at = 0; at < keys[i].size; at++) fields += ((const char *)keys[i].data)[at] == '\t';
        if (fields == self->info->key_columns) continue;
        *error = (keyless_error){.status = KEYLESS_ERROR_KEY};
        (void)snprintf(error->message, sizeof error->message,
                       "the table's key is a tuple of %u strings, or those joined by tabs, and %s has %zu",
                       self->info->key_columns, keyless_quote(keys[i]).text, fields);
        return i;
    }
    return count;
}

size_t check_packed_kmers(const table *self, const uint64_t *kmers, size_t count, keyless_error *error) {
    const unsigned length = self->info->kmer_length;
    const uint64_t greatest = UINT64_MAX >> (64 - 2 * length);
    for (size_t i = 0; i < count; i++) {
        if (kmers[i] <= greatest) continue;
        *error = (keyless_error){.status = KEYLESS_ERROR_KEY};
        (void)snprintf(error->message, sizeof error->message,
                       "the number 0x%" PRIx64 " is not a packed %u-mer, which has at most %u bits", kmers[i], length,
                       2 * length);
        return i;
    }
    return count;
}

static void raise_malformed(keyless_error *error) {
    const size_t used = strlen(error->message);
    (void)snprintf(error->message + used, sizeof error->message - used,
                   "; correct it, or pass strict=False to get or a batch call, where it is then absent");
    raise_error(error);
}

// A malformed key is absent, so a key that was found needs no such check. The key is `word`, if there is no `string`.
static __attribute__((noinline)) bool check_query(const table *self, uint64_t word, const keyless_bytes *string) {
    keyless_error error;
    const size_t well_formed =
        string ? check_strings(self, string, 1, &error) : check_packed_kmers(self, &word, 1, &error);
    if (!well_formed) raise_malformed(&error);
    return well_formed;
}

// After an update the count of keys may be too low, so a table with changes is not known to be empty.
static int may_have_keys(const table *self) { return self->info->keys || self->info->changes; }

void look_up_arrays(const table *self, const keyless_array *keys, size_t columns, size_t count, uint64_t *values,
                    bool *found, bool is_strict, keyless_error *error) {
    keyless_error failure;
    const keyless_status status = keyless_get_many_columns(self->handle, keys, columns, count, values, found, &failure);
    if (!status || (status == KEYLESS_ERROR_KEY && !is_strict)) return;
    memset(found, false, count);
    // An empty table may never have seen a key to take its type from.
    if (status != KEYLESS_ERROR_ARGUMENT || may_have_keys(self)) *error = failure;
}

// A key as the library's calls for columns take it.
typedef struct typed_key {
    size_t count;
    PyObject *arranged; // a named tuple's fields, in the order of the table's columns
    keyless_array arrays[KEYLESS_MOST_KEY_COLUMNS];
    struct key_field {
        keyless_column type;
        union {
            uint64_t word;
            keyless_bytes string;
        };
        PyObject *held; // what the field points into, if the key does not hold that
    } fields[KEYLESS_MOST_KEY_COLUMNS];
} typed_key;

// Whether the object is the bytes of a UUID, in a column of those.
static bool is_uuid(const table *self, unsigned index, PyObject *object) {
    return PyBytes_Check(object) && PyBytes_Size(object) == UUID_BYTES &&
           keyless_key_column(self->handle, index).dtype == KEYLESS_DTYPE_UUID;
}

// The package's _encode gives the type and the bytes of any other object, or None if it stands for a null.
static bool to_field(table *self, PyObject *object, unsigned index, struct key_field *field, keyless_array *array) {
    static const bool null = true;
    *field = (struct key_field){0};
    *array = (keyless_array){&field->word, .type = &field->type};
    const bool is_quick = PyUnicode_CheckExact(object) || PyLong_CheckExact(object) || PyBytes_CheckExact(object);
    const item_type type = is_quick || PyIndex_Check(object) ? type_of_object(object) : ITEM_NONE;
    if (type) {
        field->type.dtype = dtype_of(type, sizeof field->word);
        if (type == ITEM_BYTES && is_uuid(self, index, object)) {
            field->type.dtype = KEYLESS_DTYPE_UUID;
            array->items = PyBytes_AsString(object);
            return true;
        }
        if (is_string(type)) return to_string(&object, type, &field->string);
        if (to_any_int_key(object, &field->word, &self->saw_negative)) return true;
        // Only a decimal can hold a larger int.
        if (keyless_key_column(self->handle, index).dtype == KEYLESS_DTYPE_DECIMAL &&
            PyErr_ExceptionMatches(PyExc_OverflowError))
            PyErr_Clear();
    }
    field->held = PyErr_Occurred() ? NULL : PyObject_CallMethodObjArgs((PyObject *)self, encode_name, object, NULL);
    if (field->held == Py_None) {
        field->type = keyless_key_column(self->handle, index < self->info->key_columns ? index : 0);
        array->is_null = &null;
        return true;
    }
    if (!field->held || !PyArg_ParseTuple(field->held, "O&O&", to_type, &field->type, to_bytes, &field->string))
        return false;
    if (!holds_strings(&field->type)) array->items = field->string.data;
    return true;
}

static void free_typed_key(typed_key *key) {
    Py_XDECREF(key->arranged);
    for (size_t i = 0; i < key->count; i++) Py_XDECREF(key->fields[i].held);
}

// The caller frees the key, even after a failure.
static bool to_typed_key(table *self, PyObject *object, typed_key *key) {
    const bool is_tuple = PyTuple_Check(object);
    key->count = 0;
    key->arranged = NULL;
    if (is_tuple && !PyTuple_CheckExact(object)) {
        object = key->arranged = PyObject_CallMethodObjArgs((PyObject *)self, arrange_name, object, NULL);
        if (!object) return false;
    }
    const Py_ssize_t count = is_tuple ? PyTuple_Size(object) : object == Py_None ? self->info->key_columns : 1;
    if (count < 1 || count > KEYLESS_MOST_KEY_COLUMNS) {
        PyErr_Format(PyExc_TypeError, "a key has 1 to %d columns, not %zd", KEYLESS_MOST_KEY_COLUMNS, count);
        return false;
    }
    for (unsigned i = 0; i < count; i++) {
        key->count++;
        if (!to_field(self, is_tuple ? PyTuple_GetItem(object, i) : object, i, key->fields + i, key->arrays + i))
            return false;
    }
    return true;
}

static __attribute__((noinline)) int look_up_typed(table *self, PyObject *object, uint64_t *value, bool is_strict) {
    typed_key key;
    keyless_error error;
    uint64_t unused;
    bool found = false;
    error.status = KEYLESS_OK;
    const bool ok = to_typed_key(self, object, &key);
    if (ok) look_up_arrays(self, key.arrays, key.count, 1, value ? value : &unused, &found, is_strict, &error);
    free_typed_key(&key);
    if (error.status == KEYLESS_ERROR_KEY) raise_malformed(&error);
    if (error.status) raise_query_error(&error);
    return ok && !error.status ? found : -1;
}

// Follows a failure to read the key as the table's own type. Another type may still match, as a Decimal does an int,
// but a str is never bytes.
static __attribute__((noinline)) int look_up_other(table *self, PyObject *key, uint64_t *value, bool is_strict) {
    if (!PyErr_ExceptionMatches(PyExc_TypeError)) return -1;
    const bool is_plain = PyUnicode_Check(key) || PyBytes_Check(key) || PyIndex_Check(key) || PyByteArray_Check(key) ||
                          PyMemoryView_Check(key);
    if (is_plain && may_have_keys(self)) return -1;
    PyErr_Clear();
    return look_up_typed(self, key, value, is_strict);
}

static inline int look_up_unlocked(table *self, PyObject *key, uint64_t *value, bool is_strict) {
    if (self->key_type == ITEM_TYPED || PyTuple_CheckExact(key)) return look_up_typed(self, key, value, is_strict);
    if (is_integer_query(self, key)) {
        uint64_t word;
        if (!to_int_key(key, &word, &self->saw_negative)) return look_up_other(self, key, value, is_strict);
        if (value ? keyless_get_u64(self->handle, word, value) : keyless_contains_u64(self->handle, word)) return 1;
        return self->takes_packed_kmers && is_strict && !check_query(self, word, NULL) ? -1 : 0;
    }
    PyObject *held = key;
    keyless_bytes string;
    if (!to_string(&held, self->key_type, &string)) return look_up_other(self, key, value, is_strict);
    int found = value ? keyless_get_bytes(self->handle, string.data, string.size, value)
                      : keyless_contains_bytes(self->handle, string.data, string.size);
    const bool may_be_malformed = (self->has_encoded_keys && !found) || self->has_joined_keys;
    if (may_be_malformed && is_strict && !check_query(self, 0, &string)) found = -1;
    if (held != key) Py_DECREF(held);
    return found;
}

// Returns 1 if the key is present, 0 if it is absent, and -1 on error. With no `value`, it only asks for membership.
static inline int look_up(table *self, PyObject *key, uint64_t *value, bool is_strict) {
    if (HAS_GIL || !self->info->is_mutable) return look_up_unlocked(self, key, value, is_strict);
    int found;
    BEGIN_LOCK((PyObject *)self);
    found = look_up_unlocked(self, key, value, is_strict);
    END_LOCK();
    return found;
}

bool check_membership(const table *self) {
    if (self->info->check_bits || self->info->has_exclusions) return true;
    PyErr_SetString(PyExc_TypeError, "this table has no check, so it cannot tell whether a key is present; build it "
                                     "with an fp_rate below 1");
    return false;
}

bool check_default(const table *self, bool is_strict) {
    const keyless_info *info = self->info;
    // Even with no check, a k-mer with an N is absent, and so are a removed key and a malformed one that is let
    // through.
    if (info->changes) return true;
    if (info->check_bits || !info->keys || info->kmer_length || (self->has_encoded_keys && !is_strict)) return true;
    PyErr_SetString(PyExc_TypeError, "this table has no check, so it answers for every key and would never give the "
                                     "default; build it with an fp_rate below 1");
    return false;
}

static PyObject *read_field(const table *self, unsigned index, uint64_t value) {
    const keyless_column type = keyless_value_column(self->handle, index);
    keyless_bytes item; // which has room for any but a vector
    PyObject *vector = type.length ? PyBytes_FromStringAndSize(NULL, (Py_ssize_t)keyless_item_size(&type)) : NULL;
    if (type.length && !vector) return NULL;
    bool is_null;
    keyless_read_column(self->handle, index, &value, NULL, 1, vector ? PyBytes_AsString(vector) : (void *)&item,
                        &is_null);
    if (vector && !is_null) return vector;
    Py_XDECREF(vector);
    const item_view view = view_of_type(&type, &item);
    return is_null ? Py_NewRef(Py_None) : item_object(&view, 0);
}

// The package's _decode makes the value from a list of its fields, as item_object gives them.
static __attribute__((noinline)) PyObject *typed_value_object(const table *self, uint64_t value) {
    PyObject *fields = PyList_New(self->info->value_columns);
    for (unsigned i = 0; fields && i < self->info->value_columns; i++) {
        PyObject *field = read_field(self, i, value);
        if (!field || PyList_SetItem(fields, i, field) < 0) Py_CLEAR(fields);
    }
    PyObject *object = fields ? PyObject_CallMethodObjArgs((PyObject *)self, decode_name, fields, NULL) : NULL;
    Py_XDECREF(fields);
    return object;
}

PyObject *value_object(const table *self, uint64_t value) {
    const item_type type = self->value_type;
    if (type == ITEM_TYPED) return typed_value_object(self, value);
    return is_string(type) ? from_string(keyless_value_bytes(self->handle, value), type) : from_number(value, type);
}

// A bare tuple would be taken for the exception's arguments.
static void raise_absent(PyObject *key) {
    PyObject *arguments = PyTuple_Pack(1, key);
    if (arguments) PyErr_SetObject(PyExc_KeyError, arguments);
    Py_XDECREF(arguments);
}

static int table_contains(table *self, PyObject *key) {
    return check_membership(self) ? look_up(self, key, NULL, true) : -1;
}

static Py_ssize_t table_length(table *self) { return (Py_ssize_t)self->info->keys; }

static PyObject *table_subscript(table *self, PyObject *key) {
    uint64_t value;
    const int found = look_up(self, key, &value, true);
    if (!found) raise_absent(key);
    return found > 0 ? value_object(self, value) : NULL;
}

static PyObject *fail_arguments(void) {
    return PyErr_Format(PyExc_TypeError, "get takes a key and, optionally, a default and the keyword strict");
}

static PyObject *table_get(table *self, PyObject *const *args, Py_ssize_t count, PyObject *names) {
    if (count < 1 || count > 2) return fail_arguments();
    PyObject *fallback = count == 2 ? args[1] : Py_None;
    int is_strict = true;
    for (Py_ssize_t i = 0, named = names ? PyTuple_Size(names) : 0; i < named; i++) {
        PyObject *name = PyTuple_GetItem(names, i);
        if (count == 1 && PyUnicode_CompareWithASCIIString(name, "default") == 0)
            fallback = args[count + i];
        else if (PyUnicode_CompareWithASCIIString(name, "strict") == 0)
            is_strict = PyObject_IsTrue(args[count + i]);
        else
            return fail_arguments();
    }
    if (is_strict < 0 || (fallback != Py_None && !check_default(self, is_strict))) return NULL;
    uint64_t value;
    const int found = look_up(self, args[0], &value, is_strict);
    return found > 0 ? value_object(self, value) : found ? NULL : Py_NewRef(fallback);
}

static bool set_value(table *self, PyObject *object, const typed_key *key, uint64_t value) {
    keyless_error error;
    keyless_status status = KEYLESS_ERROR_CANCELLED;
    BEGIN_LOCK((PyObject *)self);
    if (wait_for_readers(&self->guard)) {
        const struct key_field *lone = key->fields;
        if (key->count)
            status = keyless_set_columns(self->handle, key->arrays, key->count, value, &error);
        else if (lone->type.dtype == KEYLESS_DTYPE_BYTES)
            status = keyless_set_bytes(self->handle, lone->string.data, lone->string.size, value, &error);
        else
            status = keyless_set_u64(self->handle, lone->word, value, &error);
    }
    END_LOCK();
    // A look-up tells a malformed key from an absent one.
    if (status == KEYLESS_ERROR_ABSENT && look_up(self, object, NULL, true) >= 0) raise_absent(object);
    if (status) raise_query_error(&error);
    return !status;
}

// A key of the table's own plain type is left as one field and no arrays, for the library's quicker calls.
static bool to_any_key(table *self, PyObject *object, typed_key *key) {
    const bool is_word = self->key_type == ITEM_INT_KEY && PyLong_CheckExact(object);
    const bool is_text = is_string(self->key_type) && (PyUnicode_CheckExact(object) || PyBytes_CheckExact(object));
    if (!is_word && !is_text) return to_typed_key(self, object, key);
    key->count = 0;
    key->arranged = NULL;
    key->fields->type.dtype = is_word ? KEYLESS_DTYPE_INT64 : KEYLESS_DTYPE_BYTES;
    return is_word ? to_int_key(object, &key->fields->word, &self->saw_negative)
                   : to_string(&object, self->key_type, &key->fields->string);
}

// Durations are the only values that can be set and are not plain numbers.
static bool to_any_value(table *self, PyObject *object, uint64_t *value) {
    if (self->value_type != ITEM_TYPED) return to_value(object, self->value_type, value);
    PyObject *count = PyObject_CallMethod((PyObject *)self, "_count", "(O)", object);
    const bool ok = count && to_value(count, ITEM_INT, value);
    Py_XDECREF(count);
    return ok;
}

static int table_assign(table *self, PyObject *key, PyObject *number) {
    if (!number || !self->info->is_mutable) {
        PyErr_SetString(PyExc_TypeError,
                        number
                            ? "only a Map that was built with mutable=True can be changed; updated() gives a new table"
                            : "keys cannot be removed in place; updated(remove=keys) gives a new table");
        return -1;
    }
    uint64_t value;
    typed_key fields;
    if (!to_any_value(self, number, &value)) return -1;
    const bool ok = to_any_key(self, key, &fields) && set_value(self, key, &fields, value);
    free_typed_key(&fields);
    return ok ? 0 : -1;
}

// ---- The types ----

// As keyless_set_option takes it.
static PyObject *name_key_type(const keyless_info *info) {
    const char *name = keyless_key_type_name(info->key_type);
    const unsigned length = info->kmer_length ? info->kmer_length : info->hex_digits;
    return length ? PyUnicode_FromFormat("%s:%u", name, length) : PyUnicode_FromString(name);
}

static PyObject *table_describe(table *self, PyObject *unused) {
    (void)unused;
    const keyless_info *info = self->info;
    const struct {
        const char *name;
        PyObject *value;
    } fields[] = {
        {"kind", PyUnicode_FromString(keyless_kind_name(info->kind))},
        {"method", PyUnicode_FromString(keyless_method_name(info->method))},
        {"keys", PyLong_FromUnsignedLong(info->keys)},
        {"key_type", name_key_type(info)},
        {"value_type", Py_BuildValue("z", keyless_value_type_name(info->value_type))},
        {"value_dtype", Py_BuildValue("z", keyless_dtype_name(info->value_dtype))},
        {"value_bits", PyLong_FromUnsignedLong(info->value_bits)},
        {"strings", PyLong_FromUnsignedLong(info->strings)},
        {"fp_rate", PyFloat_FromDouble(info->fp_rate)},
        {"check_bits", PyLong_FromUnsignedLong(info->check_bits)},
        {"exclusions", PyBool_FromLong(info->has_exclusions)},
        {"mutable", PyBool_FromLong(info->is_mutable)},
        {"bytes", PyLong_FromSize_t(keyless_size_bytes(self->handle))},
        {"changes", PyLong_FromUnsignedLong(info->changes)},
        {"change_bytes", PyLong_FromUnsignedLong(info->change_bytes)},
        {"seed", PyLong_FromUnsignedLong(info->seed)},
        {"format_version", PyLong_FromUnsignedLong(info->format_version)},
    };
    PyObject *described = PyErr_Occurred() ? NULL : PyDict_New();
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++) {
        if (described && PyDict_SetItemString(described, fields[i].name, fields[i].value) < 0) Py_CLEAR(described);
        Py_XDECREF(fields[i].value);
    }
    return described;
}

static PyObject *list_columns(const table *self, unsigned count, keyless_column get(const keyless_table *, unsigned)) {
    PyObject *list = PyList_New(count);
    for (unsigned i = 0; list && i < count; i++) {
        const keyless_column column = get(self->handle, i);
        PyObject *item =
            Py_BuildValue("sNNI", column.name, from_type(&column), PyBool_FromLong(column.has_nulls), column.bits);
        if (!item || PyList_SetItem(list, i, item) < 0) Py_CLEAR(list);
    }
    return list;
}

static PyObject *table_key_columns(table *self, void *Py_UNUSED(closure)) {
    return list_columns(self, self->info->key_columns, keyless_key_column);
}

static PyObject *table_value_columns(table *self, void *Py_UNUSED(closure)) {
    return list_columns(self, self->info->value_columns, keyless_value_column);
}

static PyObject *table_metadata(table *self, void *Py_UNUSED(closure)) {
    PyObject *pairs = PyList_New(self->info->metadata);
    for (unsigned i = 0; pairs && i < self->info->metadata; i++) {
        const keyless_pair pair = keyless_metadata(self->handle, i);
        PyObject *item = Py_BuildValue("ss", pair.name, pair.text);
        if (!item || PyList_SetItem(pairs, i, item) < 0) Py_CLEAR(pairs);
    }
    return pairs;
}

// Whether every key may hold a tab. A table of format version 1 does not say.
static PyObject *table_has_tabs(table *self, void *Py_UNUSED(closure)) {
    return PyBool_FromLong(self->info->base_version == 1 || strchr(self->info->key_delimiters, '\t'));
}

static PyObject *table_kmer_length(table *self, void *Py_UNUSED(closure)) {
    return PyLong_FromUnsignedLong(self->info->kmer_length);
}

bool add_tables(PyObject *module) {
    static PyMethodDef methods[] = {{"_describe", (PyCFunction)table_describe, METH_NOARGS, NULL}, {0}};
    static PyGetSetDef fields[] = {
        {"_kmer_length", .get = (getter)table_kmer_length},     {"_key_columns", .get = (getter)table_key_columns},
        {"_value_columns", .get = (getter)table_value_columns}, {"_has_tabs", .get = (getter)table_has_tabs},
        {"_metadata", .get = (getter)table_metadata},           {0},
    };
    static PyMemberDef members[] = {
        {"_key_type", Py_T_UINT, offsetof(table, key_type), Py_READONLY, NULL},
        {"_takes_packed_kmers", Py_T_BOOL, offsetof(table, takes_packed_kmers), Py_READONLY, NULL},
        {"_value_type", Py_T_UINT, offsetof(table, value_type), Py_READONLY, NULL},
        {"_value_dtype", Py_T_UINT, offsetof(table, value_dtype), Py_READONLY, NULL},
        {0},
    };
    static PyType_Slot slots[] = {
        {Py_tp_dealloc, table_dealloc}, {Py_mp_length, table_length},
        {Py_nb_bool, may_have_keys},    {Py_sq_contains, table_contains},
        {Py_tp_methods, methods},       {Py_tp_getset, fields},
        {Py_tp_members, members},       {0},
    };
    static PyMethodDef keyed_methods[] = {
        {"get", (PyCFunction)(void (*)(void))table_get, METH_FASTCALL | METH_KEYWORDS,
         "get($self, key, /, default=None, *, strict=True)\n--\n\nThe answer for the key, or `default` if it is "
         "absent. A malformed key is a ValueError, or absent with strict=False."},
        {0},
    };
    static PyType_Slot keyed_slots[] = {
        {Py_mp_subscript, table_subscript}, {Py_mp_ass_subscript, table_assign}, {Py_tp_methods, keyed_methods}, {0}};
    static PyType_Spec plain = {"keyless._core.Table", sizeof(table), 0, Py_TPFLAGS_BASETYPE, slots};
    static PyType_Spec keyed = {"keyless._core.KeyedTable", sizeof(table), 0, Py_TPFLAGS_BASETYPE, keyed_slots};
    encode_name = PyUnicode_InternFromString("_encode");
    decode_name = PyUnicode_InternFromString("_decode");
    arrange_name = PyUnicode_InternFromString("_arrange");
    table_type = encode_name && decode_name && arrange_name ? add_type(module, &plain, NULL) : NULL;
    return table_type && add_type(module, &keyed, table_type);
}

#include "table.h"

#include <inttypes.h>

PyTypeObject *table_type;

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
    self->key_type = type_of_keys(info->key_type);
    self->value_type = type_of_values(info->value_type, info->value_dtype);
    self->value_dtype = info->value_dtype;
    self->has_encoded_keys = info->key_type == KEYLESS_KEY_HEX || info->key_type == KEYLESS_KEY_KMER;
    self->takes_packed_kmers = takes_packed_kmers(info->kmer_length);
    self->guard.table = (PyObject *)self;
    return (PyObject *)self;
}

static void table_dealloc(table *self) {
    keyless_free(self->handle);
    free_instance((PyObject *)self);
}

// ---- One key ----

// An empty table may never have seen a key to take its type from.
static bool is_excused(const table *self, PyObject *key) {
    if (self->info->keys || !(PyUnicode_Check(key) || PyBytes_Check(key) || PyIndex_Check(key))) return false;
    PyErr_Clear();
    return true;
}

static inline bool is_integer_query(const table *self, PyObject *key) {
    if (self->key_type == ITEM_INT_KEY) return true;
    return self->takes_packed_kmers && !PyUnicode_CheckExact(key) && PyIndex_Check(key) && !PyBool_Check(key);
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

// A malformed key is absent, so a key that was found needs no such check. The key is `word`, if there is no `string`.
static __attribute__((noinline)) bool check_query(const table *self, uint64_t word, const keyless_bytes *string) {
    keyless_error error;
    const size_t well_formed =
        string ? keyless_check_keys(self->handle, string, 1, &error) : check_packed_kmers(self, &word, 1, &error);
    if (well_formed) return true;
    const size_t used = strlen(error.message);
    (void)snprintf(error.message + used, sizeof error.message - used,
                   "; correct it, or pass strict=False to get or a batch call, where it is then absent");
    raise_error(&error);
    return false;
}

static inline int look_up_unlocked(table *self, PyObject *key, uint64_t *value, bool is_strict) {
    if (is_integer_query(self, key)) {
        uint64_t word;
        if (!to_int_key(key, &word, &self->saw_negative)) return is_excused(self, key) ? 0 : -1;
        if (value ? keyless_get_u64(self->handle, word, value) : keyless_contains_u64(self->handle, word)) return 1;
        return self->takes_packed_kmers && is_strict && !check_query(self, word, NULL) ? -1 : 0;
    }
    PyObject *held = key;
    keyless_bytes string;
    if (!to_string(&held, self->key_type, &string)) return is_excused(self, key) ? 0 : -1;
    int found = value ? keyless_get_bytes(self->handle, string.data, string.size, value)
                      : keyless_contains_bytes(self->handle, string.data, string.size);
    if (self->has_encoded_keys && is_strict && !found && !check_query(self, 0, &string)) found = -1;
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
    // Even with no check, a k-mer with an N is absent, and so is a malformed key that is let through.
    if (info->check_bits || !info->keys || info->kmer_length || (self->has_encoded_keys && !is_strict)) return true;
    PyErr_SetString(PyExc_TypeError, "this table has no check, so it answers for every key and would never give the "
                                     "default; build it with an fp_rate below 1");
    return false;
}

PyObject *value_object(const table *self, uint64_t value) {
    const item_type type = self->value_type;
    return is_string(type) ? from_string(keyless_value_bytes(self->handle, value), type) : from_number(value, type);
}

static int table_contains(table *self, PyObject *key) {
    return check_membership(self) ? look_up(self, key, NULL, true) : -1;
}

static Py_ssize_t table_length(table *self) { return (Py_ssize_t)self->info->keys; }

static PyObject *table_subscript(table *self, PyObject *key) {
    uint64_t value;
    const int found = look_up(self, key, &value, true);
    if (!found) PyErr_SetObject(PyExc_KeyError, key);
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

// The key is `word`, if there is no `string`.
static bool set_value(table *self, PyObject *key, uint64_t word, const keyless_bytes *string, uint64_t value) {
    keyless_error error;
    keyless_status status = KEYLESS_ERROR_CANCELLED;
    BEGIN_LOCK((PyObject *)self);
    if (wait_for_readers(&self->guard))
        status = string ? keyless_set_bytes(self->handle, string->data, string->size, value, &error)
                        : keyless_set_u64(self->handle, word, value, &error);
    END_LOCK();
    if (status == KEYLESS_ERROR_ABSENT && (!self->has_encoded_keys || check_query(self, word, string)))
        PyErr_SetObject(PyExc_KeyError, key);
    if (status && !PyErr_Occurred()) raise_error(&error);
    return !status;
}

static int table_assign(table *self, PyObject *key, PyObject *number) {
    if (!number || !self->info->is_mutable) {
        PyErr_SetString(PyExc_TypeError, number ? "only a Map that was built with mutable=True can be changed"
                                                : "keys cannot be removed from a table");
        return -1;
    }
    uint64_t word = 0, value;
    keyless_bytes string = {0};
    PyObject *held = key;
    if (!to_value(number, self->value_type, &value)) return -1;
    const bool is_integer = is_integer_query(self, key);
    const bool has_key =
        is_integer ? to_int_key(key, &word, &self->saw_negative) : to_string(&held, self->key_type, &string);
    if (!has_key) return -1;
    const bool ok = set_value(self, key, word, is_integer ? NULL : &string, value);
    if (held != key) Py_DECREF(held);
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

static PyObject *table_kmer_length(table *self, void *Py_UNUSED(closure)) {
    return PyLong_FromUnsignedLong(self->info->kmer_length);
}

bool add_tables(PyObject *module) {
    static PyMethodDef methods[] = {{"_describe", (PyCFunction)table_describe, METH_NOARGS, NULL}, {0}};
    static PyGetSetDef fields[] = {{"_kmer_length", .get = (getter)table_kmer_length}, {0}};
    static PyMemberDef members[] = {
        {"_key_type", T_UINT, offsetof(table, key_type), READONLY, NULL},
        {"_takes_packed_kmers", T_BOOL, offsetof(table, takes_packed_kmers), READONLY, NULL},
        {"_value_type", T_UINT, offsetof(table, value_type), READONLY, NULL},
        {"_value_dtype", T_UINT, offsetof(table, value_dtype), READONLY, NULL},
        {0},
    };
    static PyType_Slot slots[] = {
        {Py_tp_dealloc, table_dealloc},
        {Py_mp_length, table_length},
        {Py_sq_contains, table_contains},
        {Py_tp_methods, methods},
        {Py_tp_getset, fields},
        {Py_tp_members, members},
        {0},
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
    table_type = add_type(module, &plain, NULL);
    return table_type && add_type(module, &keyed, table_type);
}

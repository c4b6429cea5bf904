// The types Table (membership) and KeyedTable (answers too), on which the package's classes are built.
#ifndef TABLE_H
#define TABLE_H

#include "guard.h"
#include "items.h"

typedef struct table {
    PyObject base;
    keyless_table *handle;
    const keyless_info *info;
    item_type key_type, value_type; // ITEM_TYPED for those that only the library's calls for columns can pass
    keyless_dtype value_dtype;
    bool has_encoded_keys; // hex digits or k-mers, so that a query can be malformed
    bool has_joined_keys; // several text columns, so that a query may be one string, which needs a tab between each two
    bool takes_packed_kmers;
    _Atomic bool saw_negative;
    table_guard guard;
} table;

extern PyTypeObject *table_type;

// Takes over the handle, or raises the error if there is none. `classes` is a class for each kind, by its number.
PyObject *wrap_table(PyObject *classes, keyless_table *handle, const keyless_error *error);

// NULL for a table that cannot change.
static inline table_guard *guard_of(table *self) { return self->info->is_mutable ? &self->guard : NULL; }

// These raise unless the table can tell that a key is absent, as `in` and a default need it to.
bool check_membership(const table *self);
bool check_default(const table *self, bool is_strict);

// As keyless_check_keys, and it counts the fields of a joined key too.
size_t check_strings(const table *self, const keyless_bytes *keys, size_t count, keyless_error *error);

// The same for packed k-mers.
size_t check_packed_kmers(const table *self, const uint64_t *kmers, size_t count, keyless_error *error);

// As keyless_get_many_columns. It leaves `error` alone unless the caller should raise it.
void look_up_arrays(const table *self, const keyless_array *keys, size_t columns, size_t count, uint64_t *values,
                    bool *found, bool is_strict, keyless_error *error);

PyObject *value_object(const table *self, uint64_t value);

bool add_tables(PyObject *module);

#endif

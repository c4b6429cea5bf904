#include "column_types.h"

int to_type(PyObject *object, void *result) {
    keyless_column *type = result;
    const char *dtype;
    *type = (keyless_column){0};
    if (!PyArg_ParseTuple(object, "sIIIs", &dtype, &type->scale, &type->precision, &type->length, &type->time_zone))
        return false;
    if (!*dtype) return true;
    for (type->dtype = KEYLESS_DTYPE_BOOL; keyless_dtype_name(type->dtype); type->dtype++)
        if (!strcmp(keyless_dtype_name(type->dtype), dtype)) return true;
    PyErr_Format(PyExc_ValueError, "there is no dtype %s", dtype);
    return false;
}

PyObject *from_type(const keyless_column *type) {
    return Py_BuildValue("sIIIs", type->dtype ? keyless_dtype_name(type->dtype) : "", type->scale, type->precision,
                         type->length, type->time_zone ? type->time_zone : "");
}

item_type plain_type(const keyless_column *type) {
    const keyless_dtype dtype = type->dtype;
    if (dtype == KEYLESS_DTYPE_TEXT || dtype == KEYLESS_DTYPE_HEX) return ITEM_TEXT;
    if (dtype == KEYLESS_DTYPE_BYTES) return ITEM_BYTES;
    if (dtype == KEYLESS_DTYPE_KMER) return ITEM_STRING;
    if (type->length || dtype > KEYLESS_DTYPE_FLOAT64) return ITEM_TYPED;
    if (dtype >= KEYLESS_DTYPE_FLOAT16) return ITEM_FLOAT;
    if (dtype >= KEYLESS_DTYPE_UINT8) return ITEM_UINT;
    return dtype >= KEYLESS_DTYPE_INT8 ? ITEM_INT : dtype ? ITEM_BOOL : ITEM_NONE;
}

keyless_dtype dtype_of(item_type type, size_t width) {
    const int doublings = width ? __builtin_ctzll(width) : 0; // each family is in the order of its widths
    switch (type) {
    case ITEM_BOOL: return KEYLESS_DTYPE_BOOL;
    case ITEM_UINT: return KEYLESS_DTYPE_UINT8 + doublings;
    case ITEM_FLOAT: return KEYLESS_DTYPE_FLOAT16 + doublings - 1;
    case ITEM_TEXT: return KEYLESS_DTYPE_TEXT;
    case ITEM_BYTES:
    case ITEM_STRING: return KEYLESS_DTYPE_BYTES;
    default: return KEYLESS_DTYPE_INT8 + doublings;
    }
}

static PyObject *show_type(PyObject *Py_UNUSED(module), PyObject *object) {
    keyless_column type;
    return to_type(object, &type) ? decode_message(keyless_column_type(&type).text) : NULL;
}

bool add_types(PyObject *module) {
    static PyMethodDef functions[] = {{"show_type", show_type, METH_O, NULL}, {0}};
    return PyModule_AddFunctions(module, functions) == 0;
}

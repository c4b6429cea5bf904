// The capsules of Arrow's PyCapsule interface. Each owns a structure, which it releases unless that was moved out.
#ifndef CAPSULES_H
#define CAPSULES_H

#include "arrow.h"
#include "core.h"

#define SCHEMA_CAPSULE "arrow_schema"
#define ARRAY_CAPSULE "arrow_array"
#define STREAM_CAPSULE "arrow_array_stream"

// Takes one of those names, and sets `content` to the capsule's structure, which is all zeros.
PyObject *new_capsule(const char *name, void *content);

#endif

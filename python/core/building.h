// A build's ties to Python: its options, its batches and its progress. The library runs without the GIL, and these
// take it back. An exception cancels the build, and stays pending on its thread.
#ifndef BUILDING_H
#define BUILDING_H

#include "core.h"

typedef struct building {
    keyless_options options;
    keyless_source source;
    PyObject *read, *progress;
    double last_report;
} building;

// Converters for "O&", from the package's Options and Source to a building. The objects must outlive the build.
int to_building(PyObject *object, void *context);
int to_source(PyObject *object, void *context);

bool add_building(PyObject *module);

#endif

// The steps of a cluster build. A share or an assembler is a capsule, for one thread at a time.
#ifndef CLUSTER_H
#define CLUSTER_H

#include "core.h"

bool add_cluster(PyObject *module);

#endif

// Look-ups of many keys into Values, one for each of a table's columns. A block of keys goes through all the columns
// while its cells are in the cache.
#include "queries.h"
#include "slices.h"
#include "values.h"

typedef struct chunk {
    queries keys;
    size_t end; // its last row's position, plus one
} chunk;

typedef struct row_job {
    table *table;
    chunk *chunks; // or NULL, if the answers are given
    size_t chunk_count;
    Py_buffer answers, found;
    values **columns;
    size_t column_count;
    first_error failure;
} row_job;

typedef struct row_room {
    query_blocks keys;
    uint64_t answers[BLOCK];
    bool found[BLOCK], is_null[BLOCK];
    keyless_bytes items[BLOCK]; // those that are not yet in Arrow's layout
} row_room;

static const chunk *chunk_with(const row_job *job, size_t row) {
    size_t low = 0, high = job->chunk_count - 1;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (job->chunks[middle].end <= row)
            low = middle + 1;
        else
            high = middle;
    }
    return job->chunks + low;
}

static void find_answers(const row_job *job, size_t at, size_t count, row_room *room, keyless_error *error) {
    if (!job->chunks) {
        memcpy(room->answers, (const uint64_t *)job->answers.buf + at, count * sizeof *room->answers);
        memcpy(room->found, (const bool *)job->found.buf + at, count);
        return;
    }
    const bool is_filter = job->table->info->kind == KEYLESS_FILTER;
    for (size_t done = 0; !error->status && done < count;) {
        const chunk *next = chunk_with(job, at + done);
        const size_t taken = least(count - done, next->end - (at + done));
        look_up_keys(&next->keys, at + done - next->keys.first_position, taken, &room->keys,
                     is_filter ? NULL : room->answers + done, room->found + done, error);
        done += taken;
    }
    if (job->found.obj) memcpy((bool *)job->found.buf + at, room->found, count);
}

static void read_column(const row_job *job, unsigned index, size_t count, row_room *room, void *items) {
    const keyless_kind kind = job->table->info->kind;
    if (kind == KEYLESS_MAP) {
        keyless_read_column(job->table->handle, index, room->answers, room->found, count, items, room->is_null);
    } else if (kind == KEYLESS_MPHF) {
        memcpy(items, room->answers, count * sizeof *room->answers);
        for (size_t i = 0; i < count; i++) room->is_null[i] = !room->found[i];
    } else {
        memcpy(items, room->found, count);
        memset(room->is_null, false, count);
    }
}

static bool answer_slice(void *context, size_t begin, size_t end) {
    row_job *job = context;
    row_room *room = malloc(sizeof *room);
    if (!room) return note_error(&job->failure, &OUT_OF_MEMORY);
    room->keys = (query_blocks){0};
    keyless_error error;
    error.status = KEYLESS_OK;
    for (size_t at = begin; !error.status && at < end; at += BLOCK) {
        const size_t count = least(BLOCK, end - at);
        find_answers(job, at, count, room, &error);
        for (unsigned i = 0; !error.status && i < job->column_count; i++) {
            void *place = place_of_block(job->columns[i], at);
            void *items = place ? place : room->items;
            read_column(job, i, count, room, items);
            store_block(job->columns[i], at, count, items, room->is_null, &error);
        }
    }
    free_query_blocks(&room->keys);
    free(room);
    return note_error(&job->failure, &error);
}

static keyless_column type_of_answers(const table *self, unsigned index) {
    if (self->info->kind == KEYLESS_MAP) return keyless_value_column(self->handle, index);
    return (keyless_column){.dtype = self->info->kind == KEYLESS_MPHF ? KEYLESS_DTYPE_INT64 : KEYLESS_DTYPE_BOOL};
}

static PyObject *answer_rows(row_job *job, size_t count, bool has_views, unsigned threads) {
    if (job->found.obj && (size_t)job->found.len != count)
        return PyErr_Format(PyExc_ValueError, "expected a flag for each row");
    job->column_count = job->table->info->kind == KEYLESS_MAP ? job->table->info->value_columns : 1;
    job->columns = (values **)calloc(job->column_count, sizeof *job->columns);
    PyObject *list = job->columns ? PyList_New((Py_ssize_t)job->column_count) : PyErr_NoMemory();
    for (unsigned i = 0; list && i < job->column_count; i++) {
        const keyless_column type = type_of_answers(job->table, i);
        // NOLINTNEXTLINE(clang-analyzer-core.NullPointerArithm): PyErr_NoMemory returns NULL
        PyObject *object = new_values(&type, count, has_views, job->columns + i);
        if (!object || PyList_SetItem(list, i, object) < 0) Py_CLEAR(list);
    }
    if (list && !run_slices(answer_slice, job, count, threads, guard_of(job->table))) {
        raise_query_error(&job->failure.error);
        Py_CLEAR(list);
    }
    for (size_t i = 0; list && i < job->column_count; i++)
        if (!finish_values(job->columns[i], threads)) Py_CLEAR(list);
    free((void *)job->columns);
    return list;
}

static PyObject *look_up_rows(PyObject *Py_UNUSED(module), PyObject *args) {
    row_job job = {0};
    PyObject *chunks;
    int has_views, is_strict;
    unsigned threads;
    if (!PyArg_ParseTuple(args, "O!O!O&pIp", table_type, &job.table, &PyTuple_Type, &chunks, to_output, &job.found,
                          &has_views, &threads, &is_strict))
        return NULL;
    job.chunk_count = (size_t)PyTuple_Size(chunks);
    job.chunks = calloc(job.chunk_count + 1, sizeof *job.chunks);
    bool ok = job.chunks || PyErr_NoMemory();
    size_t count = 0;
    for (size_t i = 0; ok && i < job.chunk_count; i++) {
        queries *keys = &job.chunks[i].keys;
        // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): PyErr_NoMemory returns NULL
        *keys = (queries){job.table, .is_strict = is_strict, .first_position = count};
        ok = to_key_runs(PyTuple_GetItem(chunks, (Py_ssize_t)i), &keys->keys);
        if (ok) job.chunks[i].end = count += keys->keys.rows;
    }
    PyObject *columns = ok ? answer_rows(&job, count, has_views, threads) : NULL;
    for (size_t i = 0; job.chunks && i < job.chunk_count; i++) free_runs(&job.chunks[i].keys.keys);
    free(job.chunks);
    PyBuffer_Release(&job.found);
    return columns;
}

static PyObject *read_rows(PyObject *Py_UNUSED(module), PyObject *args) {
    row_job job = {0};
    unsigned threads;
    if (!PyArg_ParseTuple(args, "O!y*y*I", table_type, &job.table, &job.answers, &job.found, &threads)) return NULL;
    PyObject *columns = answer_rows(&job, (size_t)job.answers.len / sizeof(uint64_t), false, threads);
    PyBuffer_Release(&job.answers);
    PyBuffer_Release(&job.found);
    return columns;
}

bool add_rows(PyObject *module) {
    static PyMethodDef functions[] = {
        {"look_up_rows", look_up_rows, METH_VARARGS, NULL},
        {"read_rows", read_rows, METH_VARARGS, NULL},
        {0},
    };
    return PyModule_AddFunctions(module, functions) == 0;
}
